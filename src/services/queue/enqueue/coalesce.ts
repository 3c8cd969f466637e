import { Context, Effect, Exit, type Fiber } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidJob } from "../../../domain/errors.ts"
import type { Enqueued } from "../../../domain/job-request.ts"
import { Cronqueue, type EngineParts } from "../../cronqueue.ts"
import { StillWanted } from "../../database/pool/lender.ts"
import { withoutIdleTracing } from "../../tracing.ts"
import { addJobs } from "./add.ts"
import type { PreparedJob } from "./prepare.ts"

type Answer = Effect.Effect<Array<Enqueued>, InvalidJob | SqlError>

interface Caller {
  readonly job: PreparedJob
  readonly context: Context.Context<never>
  readonly resume: (answer: Answer) => void
  gaveUp: boolean
}

/** A fiber that sends one insert after another, and the callers whom its present insert carries. */
interface Sender {
  callers: ReadonlyArray<Caller>
  fiber?: Fiber.Fiber<void>
}

const mostCallers = 1000
/** How long callers wait behind an insert before another sender takes them past it, on another connection. */
const patienceMs = 500
/** When a lock holds up every insert, more senders would only use up the pool. */
const mostSenders = 3

const isWaiting = (caller: Caller) => !caller.gaveUp

/** The callers who enqueue one type on one engine. */
class Line {
  #waiting: Array<Caller> = []
  #overtaking: NodeJS.Timeout | undefined
  readonly #senders = new Set<Sender>()
  readonly #engine: EngineParts
  readonly #onEmpty: () => void

  constructor(engine: EngineParts, onEmpty: () => void) {
    this.#engine = engine
    this.#onEmpty = onEmpty
  }

  join(caller: Caller): void {
    this.#waiting.push(caller)
    if (this.#senders.size === 0) this.#startSender()
    else this.#overtaking ??= setTimeout(() => this.#startSender(), patienceMs).unref()
  }

  /** A job that has not been sent never will be. An insert that no one waits for any more is cancelled. */
  giveUp(caller: Caller): void {
    caller.gaveUp = true
    const sender = [...this.#senders].find(({ callers }) => callers.includes(caller))
    if (sender === undefined) {
      const place = this.#waiting.indexOf(caller)
      if (place >= 0) this.#waiting.splice(place, 1)
    } else if (!sender.callers.some(isWaiting)) {
      this.#senders.delete(sender)
      sender.fiber?.interruptUnsafe()
      // Not at once: callers who share a deadline with this one are about to give up too.
      setImmediate(() => this.#startSender())
    }
  }

  #startSender(): void {
    this.#stopOvertaking()
    const [first] = this.#waiting
    if (first === undefined) return this.#closeIfEmpty()
    if (this.#senders.size >= mostSenders) return
    const sender: Sender = { callers: [] }
    this.#senders.add(sender)
    const context = first.context.pipe(
      Context.add(Cronqueue, this.#engine),
      Context.add(StillWanted, () => sender.callers.every(isWaiting)),
    )
    sender.fiber = Effect.runForkWith(withoutIdleTracing(context))(this.#send(sender))
  }

  #stopOvertaking(): void {
    clearTimeout(this.#overtaking)
    this.#overtaking = undefined
  }

  #closeIfEmpty(): void {
    if (this.#senders.size === 0 && this.#waiting.length === 0) this.#onEmpty()
  }

  #send(sender: Sender) {
    return Effect.gen({ self: this }, function* () {
      while (this.#waiting.length > 0) {
        this.#stopOvertaking()
        const callers = (sender.callers = this.#waiting.splice(0, mostCallers))
        const exit = yield* Effect.exit(addJobs(callers.map((caller) => caller.job)))
        sender.callers = []
        if (Exit.hasInterrupts(exit) && !callers.every(isWaiting)) {
          // Someone gave up while the insert waited for a connection, so it was not sent. It goes again without them.
          this.#waiting = [...callers.filter(isWaiting), ...this.#waiting]
          continue
        }
        // Callers that enqueue again at once join the line here, so the next insert carries them all.
        callers.forEach(({ resume }, index) => resume(Exit.map(exit, (enqueued) => [enqueued[index]!])))
        if (callers.length > 1) yield* Effect.yieldNow
      }
      this.#senders.delete(sender)
      this.#closeIfEmpty()
    })
  }
}

/** For each engine, the types that have an insert in flight. */
const lines = new WeakMap<EngineParts, Map<string, Line>>()

const lineOf = (engine: EngineParts, type: string): Line => {
  const byType = lines.get(engine) ?? new Map<string, Line>()
  lines.set(engine, byType)
  const line: Line = byType.get(type) ?? new Line(engine, () => byType.get(type) === line && byType.delete(type))
  byType.set(type, line)
  return line
}

/** Single enqueues that meet share one insert and one commit. A lone caller waits for no one. */
export const addCoalesced = (job: PreparedJob, engine: EngineParts, context: Context.Context<never>): Answer =>
  Effect.callback((resume) => {
    const line = lineOf(engine, job.type)
    const caller = { job, context, resume, gaveUp: false }
    line.join(caller)
    return Effect.sync(() => line.giveUp(caller))
  })
