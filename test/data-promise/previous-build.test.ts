import { fork } from "node:child_process"
import { copyFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Batches, Database, Engine, Job, Notifications } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { freshPostgresUrl, hasPostgres } from "../support/databases.ts"
import { type PreviousRelease, previousReleases } from "../support/previous-releases.ts"
import { until } from "../support/scenario.ts"
import { isShutOut } from "./releases.ts"

/** Runs a program in fixtures/ on a release's sources, in a folder from which our packages are found. */
const startPrevious = (release: PreviousRelease, program: string, url: string) =>
  Effect.acquireRelease(
    Effect.sync(() => {
      const folder = release.unpack("src", "package.json")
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

describe.each(previousReleases)("release $version", (release) => {
  const onPostgres = it.live.skipIf(!hasPostgres || !release.isHere)
  const mustStop = isShutOut(release.version)

  onPostgres("its worker loses nothing as it runs through the migration, and stops claiming if that shuts it out", () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const { child, heard, whenHeard } = yield* startPrevious(release, "previous-worker.ts", url)
      yield* whenHeard(() => heard.messages.length === 5)

      const [Work, Once] = [Job.make("work"), Job.make("once", { atMostOnce: true })]
      const app = Layer.merge(
        Work.toLayer(async () => "new"),
        Once.toLayer(async () => "new"),
      )
      yield* Effect.gen(function* () {
        if (mustStop) yield* whenHeard(() => /restarts/.test(heard.output))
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
        if (mustStop) expect(quick.at(-1)?.result).toBe("new")
        // A worker that is not shut out may get the later runs too.
        const later = mustStop ? "new" : "(new|later)"
        const others = runs.filter(({ payload }) => payload !== "quick")
        expect(
          others
            .map(({ type, payload, outcome, result }) => [type === "once" ? type : payload, outcome, result].join(" "))
            .toSorted(),
        ).toEqual([
          expect.stringMatching(`^child succeeded ${later}$`),
          "fail failed ",
          "once succeeded old",
          "plain succeeded old",
          "snooze snoozed ",
          expect.stringMatching(`^snooze succeeded ${later}$`),
          "spawn succeeded old",
        ])
        expect(yield* Batches.list()).toMatchObject([{ state: "failed", total: 5, completed: 4, failed: 1, found: 2 }])
        expect(yield* Notifications.list()).toMatchObject([{ kind: "batch.finished" }])
        expect((yield* TestEngine.enqueued()).filter(({ type }) => type === "done")).toHaveLength(1)
        if (mustStop) return
        const OnlyOld = Job.make("only_old")
        expect(yield* OnlyOld.await((yield* OnlyOld.enqueue({})).id)).toBe("old")
      }).pipe(Effect.provide(Layer.provide(Engine.layer(app), Database.postgres(url))))
    }),
  )

  onPostgres("a batch that it makes after the migration waits for its items, and can be cancelled by it", () =>
    Effect.gen(function* () {
      const url = yield* freshPostgresUrl
      const { child, heard, whenHeard } = yield* startPrevious(release, "previous-client.ts", url)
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
})
