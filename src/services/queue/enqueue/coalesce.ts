import { type Context, Effect, Exit } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidJob } from "../../../domain/errors.ts"
import type { Enqueued } from "../../../domain/job-request.ts"
import { Cronqueue, type EngineParts } from "../../cronqueue.ts"
import { addJobs } from "./add.ts"
import type { PreparedJob } from "./prepare.ts"

type Answer = Effect.Effect<Array<Enqueued>, InvalidJob | SqlError>

interface Caller {
  readonly job: PreparedJob
  readonly resume: (answer: Answer) => void
}

/** For each engine and type with an insert in flight, the callers who will share the next one. */
const lines = new WeakMap<EngineParts, Map<string, Array<Caller>>>()

const mostCallers = 1000

const serveLine = Effect.fnUntraced(function* (byType: Map<string, Array<Caller>>, type: string, line: Array<Caller>) {
  while (line.length > 0) {
    const callers = line.splice(0, mostCallers)
    const exit = yield* Effect.exit(addJobs(callers.map((caller) => caller.job)))
    // Callers that enqueue again at once join the line here, so the next insert carries them all.
    callers.forEach(({ resume }, index) => resume(Exit.map(exit, (enqueued) => [enqueued[index]!])))
    if (callers.length > 1) yield* Effect.yieldNow
  }
  byType.delete(type)
})

/** Single enqueues that meet share one insert and one commit. A lone caller waits for no one. */
export const addCoalesced = (job: PreparedJob, engine: EngineParts, context: Context.Context<never>): Answer =>
  Effect.callback((resume) => {
    const byType = lines.get(engine) ?? new Map<string, Array<Caller>>()
    lines.set(engine, byType)
    const waiting = byType.get(job.type)
    if (waiting !== undefined) return void waiting.push({ job, resume })
    const line = [{ job, resume }]
    byType.set(job.type, line)
    Effect.runForkWith(context)(Effect.provideService(serveLine(byType, job.type, line), Cronqueue, engine))
  })
