import { createHash } from "node:crypto"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Migrations } from "../../src/index.ts"
import { migrationSets } from "./app.ts"
import type { Secrets } from "./story.ts"

export const releasesFolder = fileURLToPath(new URL("fixtures/releases", import.meta.url))

/** Each migration step's SQL as a hash, by its schema, version and name. */
export const stepHashes = (): Record<string, string> =>
  Object.fromEntries(
    migrationSets.flatMap(({ schema, steps }) =>
      steps.map(({ name, sql }, index) => [
        `${schema} ${index + 1} ${name}`,
        createHash("sha256").update(sql).digest("hex"),
      ]),
    ),
  )

/** What each released version left behind: its database, what its API said of that, and its migration steps. */
export const releases = () =>
  (existsSync(releasesFolder) ? readdirSync(releasesFolder) : []).map((version) => {
    const text = (name: string) => readFileSync(join(releasesFolder, version, name), "utf8")
    return {
      version,
      answers: JSON.parse(text("answers.json")) as Record<string, unknown>,
      steps: JSON.parse(text("steps.json")) as Record<string, string>,
      /** Release 0.1.0 has none. */
      secrets: () => JSON.parse(text("made-up-secrets.json")) as Secrets,
      restore: SqlClient.SqlClient.use((sql) =>
        sql.withTransaction(
          Effect.andThen(
            sql.unsafe(`do $do$ begin execute $dump$${text("database.sql")}$dump$; end $do$`),
            sql`reset search_path`,
          ),
        ),
      ),
    }
  })

export type Release = ReturnType<typeof releases>[number]

/** Whether one of the engine's migration steps since that release has `breaksOlderBuilds`. */
export const isShutOut = (version: string): boolean => {
  const { schema, steps } = Migrations.engine
  const itsSteps = Object.keys(releases().find((release) => release.version === version)!.steps)
  const known = itsSteps.filter((step) => step.startsWith(`${schema} `)).length
  return steps.slice(known).some(({ breaksOlderBuilds }) => breaksOlderBuilds)
}
