import { loadAndDrain } from "../queue/drive.ts"
import type { Scenario, Template } from "../scenario.ts"
import { built } from "../support/built.ts"
import { query, queryNumber } from "../support/database.ts"
import { until } from "../support/time.ts"

const sequencesToACall = 2500

/** Sequences of two jobs. The first of each has really run and failed, and waits a day for its retry. */
const heldSequences = (sequences: number): Template => ({
  name: `sequences_${sequences}`,
  async load(url) {
    const { Effect, Layer, ManagedRuntime, References, Schedule } = await import("effect")
    const { Database, Engine, Job, JobError } = await built()
    // The type of the jobs that are drained, so that the two share their part of every index.
    const Work = Job.make("work", { retry: Schedule.spaced("1 day") })
    const notYet = new JobError({ class: "transient", message: "Not yet." })
    const runtime = ManagedRuntime.make(
      Engine.layer(Work.toLayer(() => Effect.fail(notYet))).pipe(
        Layer.provide(Database.postgres(url)),
        Layer.provideMerge(Layer.succeed(References.MinimumLogLevel, "Error")),
      ),
    )
    try {
      for (let from = 0; from < sequences; from += sequencesToACall) {
        const names = Array.from({ length: Math.min(sequencesToACall, sequences - from) }, (_, n) => `s${from + n}`)
        await runtime.runPromise(Work.enqueueMany([...names, ...names].map((sequence) => ({ payload: {}, sequence }))))
      }
      // A drain is over when the newest job that is left is one for tomorrow.
      await runtime.runPromise(Work.enqueue({}, { delay: "1 day" }))
      const waiting = "select count(*) from cronqueue.job where state = 'scheduled' and attempts = 1"
      if (!(await until(async () => (await queryNumber(url, waiting)) === sequences, 300_000, 1000)))
        throw new Error("Not every sequence was held by a retry within 5 minutes.")
    } finally {
      await runtime.dispose()
    }
    await query(url, "vacuum analyze")
    await query(url, "checkpoint")
  },
})

const scenario = (name: string, label: string, full: number): Scenario => ({
  name: `sequences-${name}`,
  variant: { of: "sequences", label },
  title: "The drain beside 100,000 held sequences",
  method:
    "The drain of 100,000 plain jobs, alone and beside 100,000 sequences of the same type. In each sequence the first " +
    "job has failed and waits a day for its retry, and a second is blocked behind it.",
  async measure(trial) {
    const sequences = full && trial.size(full)
    const url = await trial.database(heldSequences(sequences))
    const { figures } = await loadAndDrain(trial, url, { jobs: trial.size(100_000) })
    const blocked = await queryNumber(url, "select count(*) from cronqueue.job where hold = 'blocked'")
    if (blocked !== sequences) throw new Error(`${blocked} jobs are blocked in ${sequences} held sequences.`)
    return figures
  },
})

export const sequences: readonly Scenario[] = [scenario("none", "none", 0), scenario("held", "100,000 held", 100_000)]
