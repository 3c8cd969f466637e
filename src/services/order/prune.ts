import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { ago, type Pruner, sweepOnce } from "../sweep.ts"

/**
 * A dependant that ended without success keeps its parents in history for as long as it could be retried. Past
 * retention it lets go of them. Its links stay until it has been pruned itself.
 */
export const pruneDependencies: Pruner = Cronqueue.use(({ sql, settings }) => {
  const before = ago(settings.retention)
  const links = sql`(select ctid, job_id as id, created_at, is_open from cronqueue.dependency) link`
  const hasEnded = sql`not exists (select from cronqueue.job where id = link.id offset 0)`
  return sweepOnce({
    name: "cronqueue.dependency",
    before,
    rowsAfter: (id) => sql`select id, created_at from ${links} where id > ${id} order by id`,
    remove: (inBite) =>
      Effect.andThen(
        sql`delete from cronqueue.dependency where ctid = any(array(
          select ctid from ${links} where ${inBite} and ${hasEnded}
            and not exists (select from cronqueue.history where id = link.id offset 0)
          for update skip locked))`,
        sql`update cronqueue.dependency set is_open = false where ctid = any(array(
          select ctid from ${links} where ${inBite} and is_open and ${hasEnded}
            and not exists (select from cronqueue.history where id = link.id and (finished_at >= ${before}) is true offset 0)
          for update skip locked))`,
      ),
  })
})
