import { fork } from "node:child_process"
import { copyFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Batches, Database, Engine, Job, Notifications } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { freshPostgresUrl, hasPostgres } from "../support/databases.ts"
import { hasRelease, unpackFromRelease } from "../support/previous-release.ts"
import { until } from "../support/scenario.ts"

/** Runs a program in fixtures/ on that release's sources, in a folder from which our packages are found. */
const startPrevious = (program: string, url: string) =>
  Effect.acquireRelease(
    Effect.sync(() => {
      const folder = unpackFromRelease("src")
      copyFileSync(join(import.meta.dirname, "fixtures", program), join(folder, program))
      const options = { execArgv: ["--import", "tsx"], env: { DATABASE_URL: url }, silent: true }
      const child = fork(join(folder, program), options)
      const heard = { messages: [] as Array<unknown>, output: "" }
      child.on("message", (message) => heard.messages.push(message))
      for (const stream of [child.stdout, child.stderr]) stream?.on("data", (text) => (heard.output += text))
      const whenHeard = (condition: () => boolean) =>
        until(Effect.sync(() => (expect(child.exitCode, heard.output).toBeNull(), condition())))
      return { folder, child, heard, whenHeard }
    }),
    ({ folder, child }) => Effect.sync(() => (child.kill("SIGKILL"), rmSync(folder, { recursive: true }))),
  )

it.live.skipIf(!hasPostgres || !hasRelease)(
  "a worker of the previous release that runs through the migration stops claiming, and loses nothing",
  () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const { child, heard, whenHeard } = yield* startPrevious("previous-worker.ts", url)
      yield* whenHeard(() => heard.messages.length === 5)

      const [Work, Once] = [Job.make("work"), Job.make("once", { atMostOnce: true })]
      const app = Layer.merge(
        Work.toLayer(async () => "new"),
        Once.toLayer(async () => "new"),
      )
      yield* Effect.gen(function* () {
        yield* whenHeard(() => /restarts/.test(heard.output))
        child.send("go on")
        yield* whenHeard(() => heard.messages.length === 6)
        const isOver = ({ type, state }: { type: string; state: string }) =>
          type === "done" || /succeeded|failed/.test(state)
        yield* until(
          Effect.map(TestEngine.enqueued(), (jobs) => jobs.every(isOver) && jobs.some(({ type }) => type === "done")),
        )

        const runs = yield* TestEngine.runs()
        const quick = runs.filter(({ payload }) => payload === "quick")
        expect(heard.messages.at(-1)).toEqual({ enqueued: quick.length })
        expect(new Set(quick.map(({ id }) => id)).size).toBe(quick.length)
        expect(quick.at(-1)?.result).toBe("new")
        const others = runs.filter(({ payload }) => payload !== "quick")
        expect(
          others
            .map(({ type, payload, outcome, result }) => [type === "once" ? type : payload, outcome, result].join(" "))
            .toSorted(),
        ).toEqual([
          "child succeeded new",
          "fail failed ",
          "once succeeded old",
          "plain succeeded old",
          "snooze snoozed ",
          "snooze succeeded new",
          "spawn succeeded old",
        ])
        expect(yield* Batches.list()).toMatchObject([{ state: "failed", total: 5, completed: 4, failed: 1, found: 2 }])
        expect(yield* Notifications.list()).toMatchObject([{ kind: "batch.finished" }])
        expect((yield* TestEngine.enqueued()).filter(({ type }) => type === "done")).toHaveLength(1)
      }).pipe(Effect.provide(Layer.provide(Engine.layer(app), Database.postgres(url))))
    }),
)

it.live.skipIf(!hasPostgres || !hasRelease)(
  "a batch that the previous release makes after the migration waits for its items, and can be cancelled by it",
  () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const { child, heard, whenHeard } = yield* startPrevious("previous-client.ts", url)
      const nextAnswer = Effect.gen(function* () {
        const place = heard.messages.length
        child.send("go on")
        yield* whenHeard(() => heard.messages.length > place)
        return heard.messages[place]
      })
      yield* whenHeard(() => heard.messages.length === 1)

      const app = Job.make("work").toLayer(async () => {})
      yield* Effect.gen(function* () {
        expect.soft(yield* nextAnswer).toMatchObject({ state: "running", total: 3 })
        expect(yield* Engine.tick()).toMatchObject({ succeeded: 2 })
        expect.soft(yield* nextAnswer).toMatchObject({ state: "cancelled", total: 3, completed: 2, skipped: 1 })
        expect(yield* Notifications.list()).toMatchObject([{ data: { state: "cancelled" } }])
        expect(yield* TestEngine.enqueued(Job.make("done"))).toEqual([])
      }).pipe(Effect.provide(Layer.provide(Engine.manual(app), Database.postgres(url))))
    }),
)
