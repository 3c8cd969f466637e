import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { bite, type Pruner } from "../sweep.ts"

/** Forgets the rate of a tenant or a key that has been idle for an hour. Its next job starts at once either way. */
export const pruneRates: Pruner = Cronqueue.use(({ sql }) =>
  Effect.map(
    sql`delete from cronqueue.rate where ctid = any(array(
      select ctid from cronqueue.rate where key <> '' and next_at < cronqueue.now() - interval '1 hour'
      limit ${bite} for update skip locked)) returning 1`,
    (rows) => rows.length === bite,
  ),
)
