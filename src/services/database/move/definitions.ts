import type { PGlite } from "@electric-sql/pglite"
import { pgDump } from "@electric-sql/pglite-tools/pg_dump"

/** Takes out a setting that came with PostgreSQL 17, and `pg_attver`, an option of every column that only PGlite has. */
const portable = (dump: string) =>
  dump
    .replace(/^SET transaction_timeout = 0;\n/m, "")
    .replaceAll(/^(ALTER .* ALTER COLUMN .* SET) \((.*)\);\n/gm, (_, statement: string, options: string) => {
      const others = options.split(", ").filter((option) => !option.startsWith("pg_attver="))
      return others.length === 0 ? "" : `${statement} (${others.join(", ")});\n`
    })

/** Runs pg_dump, which is built into the binary, on the embedded database. Its SQL suits PostgreSQL 14 and later. */
export const dumpAsSql = async (pglite: PGlite, args: ReadonlyArray<string>): Promise<string> => {
  const { exitCode } = process
  const file = await pgDump({ pg: pglite, args: ["--no-owner", "--no-privileges", ...args] })
  // pg_dump takes itself for the process, and the embedded database's one session for its own.
  process.exitCode = exitCode
  await pglite.exec("rollback; reset all; set time zone 'UTC'")
  return portable(await file.text())
}

/** The SQL that makes every object: tables, types and functions before the rows, and keys and triggers after them. */
export const definitionsOf = async (pglite: PGlite) => ({
  beforeRows: await dumpAsSql(pglite, ["--section=pre-data"]),
  afterRows: await dumpAsSql(pglite, ["--section=post-data"]),
})
