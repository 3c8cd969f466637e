// Records this version's database for the tests of every later one: npm run record-release
import { existsSync } from "node:fs"
import { mkdir, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type { PGlite } from "@electric-sql/pglite"
import { Effect, References } from "effect"
import { SqlClient } from "effect/sql"
import manifest from "../../package.json" with { type: "json" }
import { root } from "../../scripts/bundle.ts"
import { Database, Jobs, Migrations, Schedules } from "../../src/index.ts"
import { dumpAsSql } from "../../src/services/database/move/definitions.ts"
import { pgliteOf } from "../../src/services/database/pglite.ts"
import { rememberRealClock } from "../../src/testing/simulated-time.ts"
import { Workflows } from "../../src/workflow.ts"
import { bookkeeper, company, engineOn, read, startOutside, storyEnd, storyStart } from "./app.ts"
import { leaveChores } from "./chores.ts"
import { releasesFolder, stepHashes } from "./releases.ts"
import { story } from "./story.ts"

const folder = join(releasesFolder, manifest.version)
if (existsSync(folder) && !process.argv.includes("--replace")) {
  console.error(`${manifest.version} is recorded already. Only if it has not been released, add: -- --replace`)
  process.exit(1)
}

const paths = `
  /jobs?limit=200 /schedules /sources /batches /breakers /switches /pauses /weights /audit
  /entitlements /recipients /groups /notifications /notifications?user=1 /outbox
  /companies /invoices/1 /invoices/1/xml /label-rules /tax/results /tax/users /tax/calls /rates/EUR
  /mail/accounts /mail/tasks /documents/1 /documents/1/content /documents/2
  /plugins /plugins/archive/jobs/keep/runs /tax/results/${company.taxNumber}
  /calendars /alerts /workflows /workflow-types /users /users/${bookkeeper.name}/tokens
  /documents/3 /upload-links /companies/${company.taxNumber}/hand-over`

const readEverything = Effect.gen(function* () {
  const ownTypes = ["work", "refuse", "resume", "call", "post", "echo"]
  const jobs = (yield* Jobs.list({ limit: 200 })).items.filter(({ type }) => ownTypes.includes(type))
  const schedules = (yield* Schedules.list()).filter(({ type }) => ownTypes.includes(type))
  const { items: executions } = yield* Workflows.list()
  const all = [
    ...paths.trim().split(/\s+/),
    ...jobs.map(({ id }) => `/jobs/${id}`),
    ...schedules.map(({ id }) => `/schedules/${id}`),
    ...executions.map(({ id }) => `/workflows/${id}`),
  ]
  return yield* Effect.all(Object.fromEntries(all.map((path) => [path, read(path)])))
})

const record = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const outside = yield* startOutside
  yield* Migrations.run(Migrations.engine)
  const restoreClock = yield* rememberRealClock(sql)

  // The engine ends as in a crash, with one job running. Its worker is then revoked, as another instance would do.
  const secrets = yield* Effect.provide(story(outside), engineOn(outside, { start: storyStart, recording: true }))
  yield* sql`delete from cronqueue.worker`
  const answers = yield* Effect.provide(
    Effect.andThen(leaveChores, readEverything),
    engineOn(outside, { start: storyEnd, manual: true, recording: true }),
  )

  yield* restoreClock
  const tables = yield* sql<{ name: string }>`select relid::regclass::text as name from pg_stat_user_tables order by 1`
  const empty = yield* Effect.filter(tables, ({ name }) =>
    Effect.map(sql.unsafe(`select 1 from ${name} limit 1`), (rows) => rows.length === 0),
  )
  const dump = yield* Effect.promise(() => dumpAsSql(pgliteOf(sql) as PGlite, ["--rows-per-insert=1000"]))
  return { answers, secrets, dump, empty: empty.map(({ name }) => name) }
})

// A failed run stores its stack, which would name this machine's folders.
Error.stackTraceLimit = 0

const { answers, secrets, dump, empty } = await record.pipe(
  Effect.scoped,
  Effect.provide(Database.embedded()),
  Effect.provideService(References.MinimumLogLevel, "Fatal"),
  Effect.runPromise,
)
const linePerKey = (value: object) =>
  `{\n${Object.entries(value)
    .map(([key, entry]) => `  ${JSON.stringify(key)}: ${JSON.stringify(entry)}`)
    .join(",\n")}\n}\n`
const files = {
  "database.sql": dump,
  "answers.json": linePerKey(answers),
  "steps.json": linePerKey(stepHashes()),
  "made-up-secrets.json": linePerKey(secrets),
}
for (const [name, text] of Object.entries(files)) {
  const path = [root, join(tmpdir(), "/"), "/node_modules/"].find((path) => text.includes(path))
  if (path !== undefined) throw new Error(`${name} would name ${path}. Keep this machine's paths out of the story.`)
}
await mkdir(folder, { recursive: true })
for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text)
console.log(`Recorded ${folder}. Tables that the story leaves empty: ${empty.join(", ")}.`)
