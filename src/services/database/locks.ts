/**
 * The first half of each advisory lock's key: "cq" and a number, clear of what hosts use.
 * The locks that SQL functions take are named in `locks.sql`.
 */
export const locks = {
  migration: 0x63710001,
  worker: 0x63710002,
  rescue: 0x63710005,
  retry: 0x63710006,
} as const
