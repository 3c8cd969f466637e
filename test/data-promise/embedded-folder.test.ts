import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql"
import { Database } from "../../src/index.ts"
import { embedded } from "../support/databases.ts"

it.effect("the embedded database is PostgreSQL 18, the only version that opens the folders that users have", () =>
  Effect.gen(function* () {
    const sql = yield* SqlClient.SqlClient
    expect(yield* sql`select current_setting('server_version_num')::int / 10000 as major`).toEqual([{ major: 18 }])
  }).pipe(Effect.provide(embedded)),
)

it.live("a folder of another major version is refused by name, and left alone", () =>
  Effect.gen(function* () {
    const dataDir = mkdtempSync(join(tmpdir(), "cronqueue-"))
    yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(dataDir, { recursive: true })))
    mkdirSync(join(dataDir, "database"))
    writeFileSync(join(dataDir, "database/PG_VERSION"), "19\n")
    const { message } = yield* Effect.flip(Effect.scoped(Layer.build(Database.embedded({ dataDir }))))
    expect(message).toContain("made by PostgreSQL 19, and this cronqueue has PostgreSQL 18")
    expect(readdirSync(join(dataDir, "database"))).toEqual(["PG_VERSION"])
  }),
)
