// A real worker whose handlers write down what they do.
import "./skewed-clock.ts"
import { Database, Engine, JobError, Source } from "cronqueue"
import { Effect, Exit, Layer, ManagedRuntime } from "effect"
import { SqlClient } from "effect/sql"
import { answerParent } from "../support/parent.ts"
import { now } from "../support/time.ts"
import { jobs, type Payload } from "./jobs.ts"
import { entriesOf, type Journal, journalAt } from "./journal.ts"
import { orderHandlers } from "./order-jobs.ts"
import { rules } from "./rules.ts"
import { workflowApp } from "./workflow-app.ts"

export interface WorkerSetup {
  readonly name: string
  readonly url: string
  readonly journal: string
  readonly schedules?: boolean | undefined
  /** The new code of a rolling deploy, which has one more job type. */
  readonly upgraded?: boolean | undefined
  /** Has a handler that kills its process. */
  readonly poisoned?: boolean | undefined
  readonly leaseMs?: number | undefined
}

let executions = 0
let block: { readonly atMostMs: number; readonly over: () => void } | undefined

/** Blocks the event loop until another worker has started the same job, which is the worst moment to report success. */
function blockUntilTakenOver(journal: Journal, jobId: number, atMostMs: number): void {
  const since = now()
  const takenOver = () =>
    entriesOf(journal.read(), "started").some((start) => start.jobId === jobId && start.at > since)
  while (now() < since + atMostMs && !takenOver()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400)
}

function appFor(setup: WorkerSetup) {
  const journal = journalAt(setup.journal)

  const witness = <E, R>(
    { token, ms }: Payload,
    run: { readonly id: number; readonly type: string },
    finish: (execution: string) => Effect.Effect<string, E, R>,
  ) =>
    Effect.suspend(() => {
      const execution = `${setup.name}/${executions++}`
      journal.write({ event: "started", execution, process: setup.name, jobId: run.id, type: run.type, token })
      const blocking = run.type === "plain" && ms >= 2000 ? block : undefined
      if (blocking) {
        block = undefined
        blockUntilTakenOver(journal, run.id, blocking.atMostMs)
        blocking.over()
      }
      return (blocking ? Effect.void : Effect.sleep(ms)).pipe(
        Effect.andThen(() => finish(execution)),
        Effect.onExit((exit) => {
          const how = Exit.isSuccess(exit) ? "returned" : Exit.hasInterrupts(exit) ? "interrupted" : "failed"
          return Effect.sync(() => journal.write({ event: "ended", execution, how }))
        }),
      )
    })

  const simple = [jobs.once, jobs.limited, ...(setup.upgraded ? [jobs.novel] : [])]
  const slots = [
    { key: "clock", every: rules.slotMs, catchUp: "all", overlap: "allow", payload: { token: "slot", ms: 50 } },
  ] as const

  return Layer.mergeAll(
    jobs.plain.toLayer((job, run) =>
      witness(job, run, (name) => {
        if (run.batchId) run.report({ found: 1 })
        return Effect.succeed(name)
      }),
    ),
    ...simple.map((type) => type.toLayer((job, run) => witness(job, run, Effect.succeed))),
    jobs.flaky.toLayer((job, run) =>
      witness(job, run, (name) =>
        run.attempt > 1 ? Effect.succeed(name) : Effect.fail(new JobError({ class: "transient", message: "Not yet." })),
      ),
    ),
    jobs.gathered.toLayerMany({ size: 5, wait: "700 millis" }, (call) =>
      Effect.forEach(call, (job) => job.settle(witness(job.payload, job.run, Effect.succeed)), {
        concurrency: "unbounded",
        discard: true,
      }),
    ),
    jobs.doomed.toLayer((job, run) =>
      witness(job, run, () => Effect.fail(new JobError({ class: "permanent", message: "Never." }))),
    ),
    jobs.parent.toLayer((job, run) =>
      witness(job, run, (name) => {
        run.followUp(jobs.plain.request({ token: `${job.token}/child`, ms: job.ms }))
        return Effect.succeed(name)
      }),
    ),
    jobs.transfer.toLayer((job, run) =>
      witness(job, run, (name) =>
        run.commit(
          SqlClient.SqlClient.use((sql) =>
            Effect.as(sql`insert into chaos.transfer values (${run.id}, ${name})`, name),
          ),
        ),
      ),
    ),
    jobs.slot.toLayer((job, run) =>
      witness({ ...job, token: `slot ${run.scheduledFor.toISOString()}` }, run, Effect.succeed),
    ),
    orderHandlers(witness),
    workflowApp(setup.name, setup.journal),
    setup.schedules ? Source.make("slots", jobs.slot, Effect.succeed(slots)) : Layer.empty,
    setup.poisoned
      ? jobs.poison.toLayer((job, run) =>
          witness(job, run, () => {
            journal.write({ event: "struck", process: setup.name, halted: true })
            process.kill(process.pid, "SIGKILL")
            return Effect.never
          }),
        )
      : Layer.empty,
  )
}

const methods = {
  async start(setup: WorkerSetup) {
    const engine = Engine.layer(appFor(setup), { name: setup.name, lease: setup.leaseMs })
    const runtime = ManagedRuntime.make(Layer.provide(engine, Database.postgres(setup.url)))
    await runtime.runPromise(Effect.void)
    process.on("SIGTERM", () => void runtime.dispose().then(() => process.exit()))
  },

  /** The next long job's handler blocks the event loop, and then succeeds at once. Returns when it has. */
  blockEventLoop: (atMostMs: number) => new Promise<void>((over) => (block = { atMostMs, over })),
}

export type WorkerMethods = typeof methods

answerParent(methods)
