/** The first half of the advisory lock that a migration holds. `lock_class` in basics.sql has the engine's others. */
export const locks = { migration: 0x63710001 } as const
