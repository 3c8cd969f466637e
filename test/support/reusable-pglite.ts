import { PGlite } from "@electric-sql/pglite"
import { dumpFile, readDump } from "../../src/services/database/embedded.ts"

/** Changes when anything is created, dropped or altered, but not when rows are. PostgreSQL's own objects are below 16384. */
const fingerprintQuery = `
  select md5(string_agg(part, ',' order by part)) as fingerprint from (
    select concat(objid, ' ', refobjid) from pg_depend where objid >= 16384
    union all select concat(oid, relname, relacl, reloptions, relrowsecurity) from pg_class where oid >= 16384
    union all select concat(attrelid, ' ', xmin) from pg_attribute where attrelid >= 16384
    union all select concat(oid, proname, proacl, proconfig, md5(prosrc)) from pg_proc where oid >= 16384
    union all select concat(oid, ' ', xmin) from pg_trigger
    union all select concat(oid, ' ', xmin) from pg_rewrite where oid >= 16384
    union all select concat(oid, ' ', xmin) from pg_enum
    union all select concat(oid, ' ', xmin) from pg_namespace where nspname = 'cronqueue'
  ) parts (part)`

const fingerprintOf = async (pglite: PGlite) =>
  (await pglite.query<{ fingerprint: string }>(fingerprintQuery)).rows[0]?.fingerprint

const dropSchemas = (pglite: PGlite, except = "") =>
  pglite.exec(`
    do $$ declare name text; begin
      for name in select nspname from pg_namespace where nspname !~ '^(pg_|information_schema)' and nspname <> '${except}' loop
        execute format('drop schema %I cascade', name);
      end loop;
    end $$;
    create schema public`)

const column = async (pglite: PGlite, query: string) =>
  (await pglite.query<[string]>(query, [], { rowMode: "array" })).rows.map(([value]) => value)

/** Saves the rows and sequences of the engine's schema, and gives the script that brings them back. */
const saveContents = async (pglite: PGlite) => {
  const tables = await column(
    pglite,
    "select oid::regclass::text from pg_class where relnamespace = 'cronqueue'::regnamespace and relkind = 'r'",
  )
  const sequences = await column(
    pglite,
    `select format('select setval(%L, %s, %L)', format('%I.%I', schemaname, sequencename),
       coalesce(last_value, start_value), last_value is not null)
     from pg_sequences where schemaname = 'cronqueue'`,
  )
  // These files are in PGlite's own file system, which is in memory.
  await pglite.exec(tables.map((table, index) => `copy ${table} to '/tmp/saved-${index}'`).join(";"))
  return [
    // Keeps triggers and foreign keys from acting on the rows as they come back.
    "set local session_replication_role = replica",
    `truncate ${tables.join(", ")}`,
    ...tables.map((table, index) => `copy ${table} from '/tmp/saved-${index}'`),
    ...sequences,
    "delete from pg_statistic where starelid >= 16384",
  ].join(";")
}

interface Saved {
  readonly script: string
  readonly fingerprint: string | undefined
  /** Undoes what `TestEngine` does to the schema. */
  readonly restoreClock: string
  readonly restoreContents: string
}

/**
 * An embedded database that one test after another can use as if it were new. Opening one costs over a second, and
 * PGlite cannot switch to a copy of a template. So it keeps the engine's schema and puts the rows back as the
 * migrations left them. If a test has changed the schema itself, it is dropped and migrated again.
 */
export const openReusable = async () => {
  const pglite = await PGlite.create({ loadDataDir: await readDump(dumpFile()) })
  let saved: Saved | undefined

  const endSession = async () => {
    await pglite.exec("rollback")
    await pglite.exec("discard all")
    await pglite.exec("set time zone 'UTC'")
  }

  const makeEmpty = async () => {
    saved = undefined
    await endSession()
    await dropSchemas(pglite)
    await pglite.exec("vacuum")
  }

  const restore = async ({ fingerprint, restoreClock, restoreContents }: Saved) => {
    await endSession()
    await dropSchemas(pglite, "cronqueue")
    await pglite.exec(`create schema if not exists cronqueue; ${restoreClock}`)
    if ((await fingerprintOf(pglite)) !== fingerprint) return false
    await pglite.exec(restoreContents)
    // Nothing else vacuums here, and each truncation leaves dead rows in the catalog.
    await pglite.exec("vacuum pg_class")
    return true
  }

  const makeMigrated = async (script: string) => {
    if (saved?.script === script && (await restore(saved))) return
    await makeEmpty()
    await pglite.exec(script)
    const [clock] = await column(pglite, "select pg_get_functiondef('cronqueue.now'::regproc)")
    saved = {
      script,
      fingerprint: await fingerprintOf(pglite),
      restoreClock: `${clock}; drop sequence if exists cronqueue.test_clock`,
      restoreContents: await saveContents(pglite),
    }
  }

  return { pglite, makeEmpty, makeMigrated }
}

export type ReusablePglite = Awaited<ReturnType<typeof openReusable>>
