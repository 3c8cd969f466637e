import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { plural, reason } from "./views/reasons.ts"

/** Each job leaves two or three dead rows behind, and claims slow down as they pile up. */
const deadRowsWorthAWarning = 20_000

interface DeadRows {
  readonly deadRows: number
  readonly holder: string | null
  readonly remedy: string | null
  readonly neglected: boolean
}

/** A warning where dead rows pile up in the job table, which names what keeps vacuum from clearing them. */
export const vacuumWarnings = Effect.gen(function* () {
  const { sql, embedded } = yield* Cronqueue
  if (embedded) return []
  // PostgreSQL's statistics are in real time, hence clock_timestamp. A query's text is left out: it may hold secrets.
  const [row] = yield* sql<DeadRows>`
    with job as (
      select n_dead_tup::float8 as dead, greatest(last_vacuum, last_autovacuum) as vacuumed_at, reloptions
      from pg_stat_user_tables join pg_class on pg_class.oid = relid
      where relid = 'cronqueue.job'::regclass and n_dead_tup >= ${deadRowsWorthAWarning}::int
    ), holder(name, remedy, since, age) as (
      select format('an open transaction (process %s of user %s%s)', pid, usename, ', ' || nullif(application_name, '')),
        format('End that transaction, if need be with select pg_terminate_backend(%s).', pid),
        xact_start, greatest(age(backend_xmin), age(backend_xid))
      from pg_stat_activity
      where (datname = current_database() or backend_type = 'walsender') and pid <> pg_backend_pid()
        and backend_type is distinct from 'autovacuum worker' and (backend_xmin is not null or backend_xid is not null)
      union all
      select format('the replication slot %s', slot_name), 'Let its replica catch up, or drop the slot.', null, age(xmin)
      from pg_replication_slots where xmin is not null
      union all
      select format('the prepared transaction %s', gid), 'Commit it or roll it back.', prepared, age(transaction)
      from pg_prepared_xacts where database = current_database()
    )
    select dead as "deadRows", oldest.name as holder, oldest.remedy,
      not current_setting('autovacuum')::boolean
        or coalesce(reloptions && array['autovacuum_enabled=false', 'autovacuum_enabled=off'], false) as neglected
    from job left join lateral (
      select name, remedy from holder
      where coalesce(since < greatest(vacuumed_at, clock_timestamp() - interval '10 seconds'), age > 1000)
      order by age desc limit 1
    ) oldest on true`
  if (row === undefined) return []
  const { deadRows, holder } = row
  const rows = `${plural(deadRows, "dead row")} in cronqueue.job`
  if (holder !== null) {
    const message = `Vacuum cannot clear ${rows}, which slows claims: it is held back by ${holder}.`
    return [reason("vacuum_blocked", message, row.remedy, { holder, deadRows })]
  }
  if (!row.neglected) return []
  const remedy = "Turn autovacuum on, and run `vacuum cronqueue.job`."
  return [reason("vacuum_behind", `Autovacuum is off, and ${rows} slow claims.`, remedy, { deadRows })]
})
