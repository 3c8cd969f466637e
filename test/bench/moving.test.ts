import { existsSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { query } from "../../bench/support/database.ts"
import { blocksIn } from "../../scripts/manual.ts"
import { hasPostgres, migratedPostgresUrl } from "../support/databases.ts"

const hasPeers = existsSync(new URL("../../bench/node_modules/pg-boss", import.meta.url))
const canRun = hasPostgres && hasPeers && parseInt(process.versions.node) >= 22

const [fromPgBoss = "", fromGraphile = ""] = blocksIn("sql")
  .filter(({ page }) => page === "docs/moving.md")
  .map(({ code }) => code)

const at = new Date("2100-01-01T00:00:00Z")

/** Runs the statement twice, since a job must not be moved again. */
const moveWith = async (statement: string, url: string) => {
  await query(url, statement)
  await query(url, statement)
  return query(url, "select type, payload, run_at, priority from cronqueue.job")
}

const moved = [{ type: "remind", payload: { n: 1 }, run_at: at, priority: 5 }]

describe.skipIf(!canRun)(
  "the manual's way to move waiting jobs (needs PostgreSQL, Node 22 and npm ci in bench/)",
  () => {
    it.live("takes them from pg-boss", () =>
      Effect.flatMap(migratedPostgresUrl, (url) =>
        Effect.promise(async () => {
          const { leaveInPgBoss } = await import("../../bench/contenders/leave-waiting.ts")
          await leaveInPgBoss(url, at)
          expect(await moveWith(fromPgBoss, url)).toEqual(moved)
        }),
      ),
    )

    it.live("takes them from graphile-worker", () =>
      Effect.flatMap(migratedPostgresUrl, (url) =>
        Effect.promise(async () => {
          const { leaveInGraphile } = await import("../../bench/contenders/leave-waiting.ts")
          await leaveInGraphile(url, at)
          expect(await moveWith(fromGraphile, url)).toEqual(moved)
        }),
      ),
    )
  },
)
