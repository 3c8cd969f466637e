import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { execFile } from "node:child_process"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { Notifications, Outbox } from "../../src/index.ts"
import { Plugins } from "../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { engine, rows } from "../jobs/plugins/engine.ts"
import { writeFiles } from "../jobs/plugins/packages.ts"

const folder = fileURLToPath(new URL("../../examples/plugin-reminders", import.meta.url))

it.effect("the reminders example catches up after an outage and sends each reminder once", () =>
  Effect.gen(function* () {
    expect((yield* Plugins.install(folder)).warnings).toEqual([])
    yield* rows("insert into auth.users (email) values ('a@example.com')")
    yield* rows(`insert into app__reminders.reminders (user_id, title, due_on)
      values (1, 'Old', '2020-01-01'), (1, 'Older', '2019-01-01'), (1, 'Not yet', '2999-01-01')`)
    yield* TestEngine.outage("3 days")
    yield* TestEngine.advance("1 day")

    const runs = yield* Plugins.runs("reminders", "send-due")
    expect(runs.map(({ summary }) => summary)).toEqual(["Sent 0 reminders", "Sent 2 reminders"])
    expect(yield* Notifications.list({ user: "1" })).toHaveLength(2)
    expect((yield* Outbox.list({})).map(({ subject }) => subject).toSorted()).toEqual([
      "Emlékeztető: Old",
      "Emlékeztető: Older",
    ])
  }).pipe(engine()),
)

it("the reminders example's own unit test passes", async () => {
  const paths = { "cronqueue/testing": [fileURLToPath(new URL("../../src/testing/index.ts", import.meta.url))] }
  const tsconfig = join(
    writeFiles({ "tsconfig.json": JSON.stringify({ compilerOptions: { paths } }) }),
    "tsconfig.json",
  )
  // As in the binary and in Vitest's workers: V8 would otherwise spend seconds optimising all of the embedded database.
  const args = [
    "--wasm-tiering-budget=1000000000",
    "--import",
    "tsx",
    "--test",
    "--test-reporter=tap",
    "reminders.test.ts",
  ]
  const env = { ...process.env, TSX_TSCONFIG_PATH: tsconfig }
  expect((await promisify(execFile)(process.execPath, args, { cwd: folder, env })).stdout).toContain("# pass 1")
})
