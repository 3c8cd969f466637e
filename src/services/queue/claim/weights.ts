import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidSetting } from "../../../domain/errors.ts"
import { Cronqueue } from "../../cronqueue.ts"

const heaviest = 1000

/** While tenants compete, one of weight 3 gets three starts for each of one with weight 1, the default. */
export const setWeight = Effect.fnUntraced(function* (
  tenant: string,
  weight: number,
): Effect.fn.Return<void, InvalidSetting | SqlError, Cronqueue> {
  if (!Number.isInteger(weight) || weight < 1 || weight > heaviest) {
    return yield* new InvalidSetting({
      setting: "A tenant's weight",
      problem: `must be a whole number from 1 to ${heaviest}, not ${weight}.`,
    })
  }
  const { sql } = yield* Cronqueue
  yield* weight === 1
    ? sql`delete from cronqueue.tenant_weight where tenant = ${tenant}`
    : sql`insert into cronqueue.tenant_weight values (${tenant}, ${weight})
        on conflict (tenant) do update set weight = excluded.weight`
})

/** The tenants whose weight is not 1. */
export const weights: Effect.Effect<
  ReadonlyArray<{ readonly tenant: string; readonly weight: number }>,
  SqlError,
  Cronqueue
> = Cronqueue.use(
  ({ sql }) =>
    sql<{ tenant: string; weight: number }>`select tenant, weight from cronqueue.tenant_weight order by tenant`,
)
