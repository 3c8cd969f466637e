import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { linkOf } from "../database/pool/link.ts"
import { finding, type Words } from "./views/finding.ts"
import { timeText } from "./views/reasons.ts"

/** A session of the database. Its query is left out, because that may hold secrets. */
export interface Session {
  /** Null for a prepared transaction. */
  readonly pid: number | null
  readonly user: string | null
}

export const sessionName = ({ pid, user }: Session): Words =>
  pid === null
    ? { en: "a prepared transaction", hu: "egy előkészített tranzakció" }
    : { en: `process ${pid} of user ${user}`, hu: `${user} felhasználó ${pid} számú folyamata` }

export const endTransaction = ({ pid }: Session): Words =>
  pid === null
    ? { en: "Commit it or roll it back.", hu: "Véglegesítse vagy görgesse vissza." }
    : {
        en: `End that transaction, if need be with \`select pg_terminate_backend(${pid})\`.`,
        hu: `Zárja le azt a tranzakciót, ha kell, így: \`select pg_terminate_backend(${pid})\`.`,
      }

const readOnly = finding(
  "database_read_only",
  {
    en: "The database is read-only, so no job can be enqueued, started or finished.",
    hu: "Az adatbázis csak olvasható, ezért feladatot felvenni, indítani és befejezni sem lehet.",
  },
  {
    en: "Connect to the primary, not to a replica. Hosts also make a database read-only when its disk is full.",
    hu: "Az elsődleges kiszolgálóhoz csatlakozzon, ne másolathoz. A szolgáltatók betelt lemeznél is írásvédetté teszik.",
  },
  {},
)

const diskFull = finding(
  "database_disk_full",
  {
    en: "The database's disk is full, so jobs cannot be enqueued or finished.",
    hu: "Az adatbázis lemeze betelt, ezért feladatot felvenni és befejezni sem lehet.",
  },
  {
    en: "Free some space or enlarge the disk. Jobs then go on by themselves.",
    hu: "Szabadítson fel helyet, vagy bővítse a lemezt. A feladatok ezután maguktól folytatódnak.",
  },
  {},
)

interface TableLock extends Session {
  readonly table: string
  readonly since: Date | null
  readonly stopsReads: boolean
}

const tableLocked = (lock: TableLock) => {
  const { table, pid, since } = lock
  const holder = sessionName(lock)
  return finding(
    "table_locked",
    {
      en: `The table cronqueue.${table} is locked by ${holder.en}${since ? `, in a transaction that began at ${timeText(since)}` : ""}.`,
      hu: `A cronqueue.${table} táblát zárolja ${holder.hu}${since ? ` (a tranzakció kezdete: ${timeText(since)})` : ""}.`,
    },
    endTransaction(lock),
    { table, pid, since },
  )
}

/**
 * What stops the whole database from taking the engine's writes. This reads none of the engine's tables, so it still
 * answers when they are locked. `stopsReads` says that the rest of status would only wait for that lock.
 */
export const databaseFindings = Effect.gen(function* () {
  const { sql, embedded } = yield* Cronqueue
  if (embedded) return { problems: [], stopsReads: false }
  const [session] = yield* sql<{ isReadOnly: boolean }>`
    select pg_is_in_recovery() or current_setting('default_transaction_read_only')::boolean as "isReadOnly"`
  // The engine takes such locks itself, for a moment, to add or drop a partition. So a lock counts only once its
  // transaction is old or, where our role may not see that, once someone has waited long for it.
  // PostgreSQL's statistics are in real time, hence clock_timestamp.
  const [lock] = yield* sql<TableLock>`
    with locks as materialized (
      select l.*, c.relname::text from pg_locks l join pg_class c on c.oid = l.relation
      where c.relnamespace = 'cronqueue'::regnamespace and c.relkind in ('r', 'p')
        and l.database = (select oid from pg_database where datname = current_database()))
    select l.relname as "table", l.pid, a.usename::text as "user", a.xact_start as since, l.mode = 'AccessExclusiveLock' as "stopsReads"
    from locks l left join pg_stat_activity a using (pid)
    where l.granted and l.mode in ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
      and coalesce(a.xact_start, (select min(waitstart) from locks where relation = l.relation))
        < clock_timestamp() - interval '5 seconds'
    order by "stopsReads" desc, since, "table" limit 1`
  return {
    problems: [
      ...(session?.isReadOnly ? [readOnly] : []),
      ...(linkOf(sql)?.monitor.diskFull ? [diskFull] : []),
      ...(lock === undefined ? [] : [tableLocked(lock)]),
    ],
    stopsReads: lock?.stopsReads ?? false,
  }
})
