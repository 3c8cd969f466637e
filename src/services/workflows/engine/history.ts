import { Cause, Exit, Latch } from "effect"
import { type StepIdentity, workflowLimits } from "../../../domain/workflows.ts"
import { readExit } from "../exits.ts"
import type { Redo, Step } from "./journal.ts"

const isFailure = (step: Step) => step.exit?.startsWith('{"failure"') === true

/** Between attempts, `Activity.retry` stores the time and a sleep under names such as `Activity.retry/charge/1`. */
const retryBookkeeping = /^(DurableClock\/)?Activity\.retry\//

/**
 * An execution's stored steps, and how far this run has replayed them.
 *
 * The steps that the workflow's own fiber takes are "ordered": unchanged code passes all of them before it comes to a
 * new one. Steps in forked fibers are not, because a replay may leave out a race's loser or a failed step's sibling.
 */
export class History {
  readonly #steps = new Map<string, Step>()
  readonly #unreplayed = new Set<string>()
  /** The waits that ended while the execution slept and that the code has not been given yet, the earliest first. */
  readonly #news: Set<string>
  /** The steps whose ends the code has been given, in that order. */
  readonly #delivered: Array<Step> = []
  /** The new steps that have begun and are not stored yet. */
  readonly #begun = new Set<string>()
  #characters = 0
  /** Open once the replay has passed every ordered step. */
  readonly caughtUp: Latch.Latch

  constructor(steps: ReadonlyArray<Step>, awaiting: ReadonlyArray<string>) {
    for (const step of steps) {
      this.put(step)
      if (step.ordered) this.#unreplayed.add(step.key)
    }
    const ended = awaiting.flatMap((key) => this.#steps.get(key) ?? []).filter(({ exit }) => exit !== undefined)
    this.#news = new Set(ended.toSorted((a, b) => a.endedAt! - b.endedAt!).map(({ key }) => key))
    this.caughtUp = Latch.makeUnsafe(this.#unreplayed.size === 0)
  }

  get size(): number {
    return this.#steps.size
  }

  get(key: string): Step | undefined {
    return this.#steps.get(key)
  }

  put(step: Step): void {
    this.#characters += (step.exit?.length ?? 0) - (this.#steps.get(step.key)?.exit?.length ?? 0)
    this.#begun.delete(step.key)
    this.#steps.set(step.key, step)
  }

  get openKeys(): Array<string> {
    return [...this.#steps.values()].flatMap(({ key, exit }) => (exit === undefined ? key : []))
  }

  /** Notes that the code has come to a step, and gives it if an earlier run had come to it too. */
  replay(key: string): Step | undefined {
    if (this.#unreplayed.delete(key) && this.#unreplayed.size === 0) this.caughtUp.openUnsafe()
    const step = this.#steps.get(key)
    return step?.reached ? step : undefined
  }

  /** The first ordered step that the replay has not passed. */
  get expected(): StepIdentity | undefined {
    const [key] = this.#unreplayed
    return key === undefined ? undefined : this.#steps.get(key)
  }

  get earliestNews(): string | undefined {
    const [key] = this.#news
    return key
  }

  /** Whether another wait ended before this one, and should therefore win a race against it. */
  hasEarlierNews(key: string): boolean {
    return this.#news.has(key) && this.earliestNews !== key
  }

  deliver(step: Step): void {
    this.#news.delete(step.key)
    if (!retryBookkeeping.test(step.name)) this.#delivered.push(step)
  }

  /** Counts a new step, or says which limit that would pass. */
  begin(key: string): string | undefined {
    if (this.#steps.has(key)) return undefined
    const remedy = "Split the work among child workflows."
    if (this.#steps.size + this.#begun.size >= workflowLimits.steps) {
      return `The execution has ${workflowLimits.steps} steps, which is the limit. ${remedy}`
    }
    if (this.#characters >= workflowLimits.historyBytes) {
      return `The execution's results have reached the limit of ${workflowLimits.historyBytes} bytes. ${remedy}`
    }
    this.#begun.add(key)
    return undefined
  }

  /**
   * The steps that a retry should take again after the workflow has failed with `cause`: the failures that came last,
   * and those that it failed with. A failure that the code dealt with stays, or the replay would take another path.
   */
  toRedo(cause: Cause.Cause<unknown>): Redo {
    const error = JSON.stringify(Cause.squash(cause))
    const lastSuccess = this.#delivered.findLastIndex((step) => !isFailure(step))
    const isTheError = (step: Step) => {
      const exit = readExit(step.exit!)
      return Exit.isFailure(exit) && JSON.stringify(Cause.squash(exit.cause)) === error
    }
    const failed = this.#delivered.filter((step, index) => isFailure(step) && (index > lastSuccess || isTheError(step)))
    const keys = new Set(failed.map(({ key }) => key))
    // All attempts of a failed activity go, with the waits between them, so that it gets as many again.
    const activities = new Set(failed.flatMap(({ kind, name }) => (kind === "activity" ? name : [])))
    for (const step of this.#steps.values()) {
      const isAttempt = step.kind === "activity" && isFailure(step) && activities.has(step.name)
      const isWait =
        retryBookkeeping.test(step.name) &&
        activities.has(step.name.replace(retryBookkeeping, "").replace(/\/\d+$/, ""))
      if (isAttempt || isWait) keys.add(step.key)
    }
    return [...keys]
  }
}
