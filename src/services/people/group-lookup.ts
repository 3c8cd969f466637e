import { Effect, type Layer } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { replaceable } from "../replaceable.ts"
import { lookUp, type LookupFailed } from "./lookup.ts"

const fromTable = (group: string): Effect.Effect<ReadonlyArray<string>, unknown, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql<{ tenant: string }>`select tenant from cronqueue.group_member where group_name = ${group} order by tenant`,
      (rows) => rows.map(({ tenant }) => tenant),
    ),
  )

const service = replaceable("Groups", fromTable)

/** Replaces the table with the host's own groups. */
export const layer = <E, R>(
  membersOf: (group: string) => Effect.Effect<ReadonlyArray<string>, E, R>,
): Layer.Layer<never, never, R> => service.layer<R>((bind) => (group) => bind(membersOf(group)))

/** The tenants that are in a group now. */
export const members = (group: string): Effect.Effect<ReadonlyArray<string>, LookupFailed, Cronqueue> =>
  lookUp(
    `the group "${group}"`,
    Effect.flatMap(service.current, (membersOf) => Effect.map(membersOf(group), (tenants) => [...new Set(tenants)])),
  )

/** The groups that some recipient holds, and that have this tenant now. */
export const heldWith = Effect.fnUntraced(function* (tenant: string) {
  const { sql } = yield* Cronqueue
  const isTable = (yield* service.current) === fromTable
  const rows = yield* isTable
    ? sql<{ name: string }>`select group_name as name from cronqueue.group_member where tenant = ${tenant}`
    : sql<{ name: string }>`select distinct group_name as name from cronqueue.recipient_group`
  const names = rows.map(({ name }) => name)
  if (isTable) return names
  // A host's own groups can be asked only one at a time.
  return yield* Effect.filter(names, (name) => Effect.map(members(name), (tenants) => tenants.includes(tenant)))
})
