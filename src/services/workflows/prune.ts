import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { ago, type Pruner } from "../sweep.ts"

/** Fewer than other pruners take, because each execution brings its steps. */
const executionsAtOnce = 500

/** An unfinished execution stays, however old it is. It has its own copy of each child's result, so those may go. */
export const pruneExecutions: Pruner = Cronqueue.use(({ sql, settings }) =>
  Effect.map(
    sql<{ count: number }>`
      with pruned as (
        delete from cronqueue.execution where seq = any(array(
          select seq from cronqueue.execution where finished_at < ${ago(settings.retention)}
          order by finished_at limit ${executionsAtOnce} for update skip locked))
        returning seq),
      steps as (delete from cronqueue.execution_step where execution = any(array(select seq from pruned))),
      duplicates as (delete from cronqueue.execution where same_as = any(array(select seq from pruned)))
      select count(*)::int as count from pruned`,
    (rows) => rows[0]!.count === executionsAtOnce,
  ),
)
