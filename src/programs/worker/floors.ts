import { Effect } from "effect"
import { surveyFloors } from "../../services/queue/claim/claim.ts"
import { Watched } from "./watched.ts"

/** Fewer dead index entries than this cost a claim nothing worth saving. */
const jobsBeforeFirstSurvey = 20_000
/** A survey that is quicker than this has met few dead entries, so claims need no floors. */
const slowSurveyMs = 3
/** A claim that takes this long may be wading through what other workers left, so it brings a survey on at once. */
const slowClaimMs = 250
const shortestRestMs = 250
/** Surveys take at most a tenth of the time. */
const restPerSurvey = 10
/** Floors that would get older than this between two surveys are moved forward in the meantime. */
const longestStandMs = 2000

/**
 * Where claims start in the index. Claimed rows leave dead entries at its front until vacuum removes them, which it
 * cannot do while any transaction stays open. Without floors, every claim would scan past all of them.
 */
export class Floors extends Watched {
  #byType: object | undefined
  #jobsSinceSurvey = 0
  #restMs = 0

  get byType(): object {
    return this.#byType ?? {}
  }

  get areInUse(): boolean {
    return this.#byType !== undefined
  }

  noteClaim(jobs: number, tookMs: number): void {
    this.#jobsSinceSurvey += tookMs >= slowClaimMs ? jobsBeforeFirstSurvey : jobs
    this.changed()
  }

  /** Keeps the floors up to date while jobs flow. `onMoved` claims again, since a job may have landed below a floor. */
  survey(types: ReadonlyArray<string>, now: () => number, onMoved: () => void) {
    return Effect.raceFirst(this.#surveyFromFront(types, now, onMoved), this.#moveForward(types, now))
  }

  #surveyFromFront(types: ReadonlyArray<string>, now: () => number, onMoved: () => void) {
    return Effect.gen({ self: this }, function* () {
      if (this.#byType !== undefined && this.#jobsSinceSurvey === 0) {
        this.#byType = undefined
        onMoved()
      }
      yield* Watched.until([this], () => this.#byType !== undefined || this.#jobsSinceSurvey >= jobsBeforeFirstSurvey)
      this.#jobsSinceSurvey = 0
      const startedAt = now()
      const floors = yield* Effect.orElseSucceed(surveyFloors(types, {}), () => this.#byType)
      const tookMs = now() - startedAt
      this.#byType = tookMs >= slowSurveyMs ? floors : undefined
      this.#restMs = Math.ceil(Math.max(shortestRestMs, tookMs * restPerSurvey))
      this.changed()
      onMoved()
      yield* Effect.sleep(this.#restMs)
    }).pipe(Effect.forever)
  }

  #moveForward(types: ReadonlyArray<string>, now: () => number) {
    return Effect.gen({ self: this }, function* () {
      yield* Watched.until([this], () => this.#byType !== undefined && this.#restMs > longestStandMs)
      const [from, startedAt] = [this.byType, now()]
      const floors = yield* Effect.orElseSucceed(surveyFloors(types, from), () => from)
      // A survey that has ended meanwhile may have found a job below these.
      if (this.#byType === from) this.#byType = floors
      yield* Effect.sleep(Math.ceil(Math.max(longestStandMs / 2, (now() - startedAt) * restPerSurvey)))
    }).pipe(Effect.forever)
  }
}
