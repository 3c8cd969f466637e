import { Clock, Effect } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { messageOf } from "../../domain/failure.ts"
import { AutoMigrate, ensure } from "../database/migrations.ts"
import { engine } from "../schema/engine.ts"
import { faultsOr, fine, problem, warning } from "./report.ts"

// The checks that concern the embedded database too: the engine's schema, and time.

/** Why the engine would not start on this schema without migrating, if it would not. */
export const schemaMismatch = ensure(engine).pipe(
  Effect.provideService(AutoMigrate, false),
  Effect.as(undefined),
  Effect.catchTag("SchemaMismatch", Effect.succeed),
)

export const schema = Effect.fnUntraced(function* (migrate: boolean) {
  const sql = yield* SqlClient
  const mismatch = yield* schemaMismatch
  if (mismatch?.behind === "build") {
    return [problem("schema_newer", "The tables are too new for this build.", "Upgrade cronqueue.")]
  }
  if (mismatch !== undefined) {
    return migrate
      ? [fine("schema_will_migrate", "The next start creates or updates the tables.")]
      : [problem("schema_older", "A migration is due, and migrating at start is off.", "Run `cronqueue migrate`.")]
  }

  // PostgreSQL refuses to change the rows of a published table if it has no way to name them to the subscriber.
  const unnamed = yield* sql<{ name: string; publication: string }>`
    select relname::text as name, pubname::text as publication
    from pg_publication_tables join pg_publication using (pubname)
      join pg_class on relnamespace = 'cronqueue'::regnamespace and relname = tablename
    where schemaname = 'cronqueue' and (pubupdate or pubdelete) and (relreplident = 'n' or relreplident = 'd'
      and not exists (select from pg_index where indrelid = pg_class.oid and indisprimary))`
  const invalid = yield* sql<{ name: string }>`
    select oid::regclass::text as name from pg_index join pg_class on oid = indexrelid
    where relnamespace = 'cronqueue'::regnamespace and relkind = 'i' and not indisvalid`
  return faultsOr(fine("schema_ok", "The tables and functions are up to date."), [
    ...unnamed.map(({ name, publication }) =>
      problem(
        "no_replica_identity",
        `cronqueue.${name} is in the publication ${publication} and has no replica identity, so its rows cannot change.`,
        `Run \`alter table cronqueue.${name} replica identity full\`, or leave the table out of the publication.`,
        { name, publication },
      ),
    ),
    ...invalid.map(({ name }) =>
      problem("index_invalid", `The index ${name} is invalid.`, `Run \`reindex index ${name}\`.`, { name }),
    ),
  ])
})

const mostSkewSeconds = 5

export const clock = Effect.fnUntraced(function* (zone: string) {
  const sql = yield* SqlClient
  const before = yield* Clock.currentTimeMillis
  const [row] = yield* sql<{ now: Date; replaced: boolean }>`
    select clock_timestamp() as now, exists (select from pg_class join pg_namespace n on n.oid = relnamespace
      where nspname = 'cronqueue' and relname = 'test_clock') as replaced`
  const after = yield* Clock.currentTimeMillis
  const theirs = row!.now.getTime()
  // The database read its clock at some moment between ours, so only what lies outside them is a difference.
  const seconds = Math.round((Math.max(0, theirs - after) - Math.max(0, before - theirs)) / 1000)
  const zoneError = yield* Effect.match(sql`select (now() at time zone ${zone}::text)::text`, {
    onFailure: messageOf,
    onSuccess: () => undefined,
  })
  return faultsOr(
    fine("clock_ok", `The database's clock agrees with this machine's, and it knows ${zone}.`, null, { zone }),
    [
      Math.abs(seconds) > mostSkewSeconds &&
        warning(
          "clock_skew",
          `The database's clock is ${Math.abs(seconds)} s ${seconds > 0 ? "ahead of" : "behind"} this machine's. ` +
            "Jobs follow the database's, while signatures of outgoing requests follow this one.",
          "Keep both on NTP.",
          { seconds },
        ),
      row!.replaced &&
        problem(
          "clock_replaced",
          "The test kit has replaced this database's clock, so time stands still in it.",
          "Use another database, and give the kit only ones that you throw away.",
        ),
      zoneError !== undefined &&
        problem(
          "zone_unknown",
          `The database cannot use the zone ${zone}: ${zoneError}.`,
          "Update the server's time zone data, or choose another name for the zone.",
          { zone },
        ),
    ],
  )
})
