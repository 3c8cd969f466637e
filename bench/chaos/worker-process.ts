// A real worker whose handlers write down what they do.
import "./skewed-clock.ts"
import { Effect, Exit, Layer, ManagedRuntime } from "effect"
import { SqlClient } from "effect/sql"
import { built } from "../support/built.ts"
import { answerParent } from "../support/parent.ts"
import { jobs, type Payload } from "./jobs.ts"
import { journalAt } from "./journal.ts"
import { rules } from "./rules.ts"

const { Database, Engine, JobError, Source } = await built()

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
let beforeNextHandler: (() => void) | undefined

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
      if (run.type === "plain") beforeNextHandler?.()
      return Effect.sleep(ms).pipe(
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

  /** The next plain job's handler blocks the event loop. Returns when it has let go. */
  blockEventLoop: (ms: number) =>
    new Promise<void>((resolve) => {
      beforeNextHandler = () => {
        beforeNextHandler = undefined
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)
        resolve()
      }
    }),
}

export type WorkerMethods = typeof methods

answerParent(methods)
