import type { JobMeta } from "../../domain/outcome.ts"
import type { Stage } from "../../services/queue/claim/claimed-job.ts"
import { type EndedJob, type Ending, needsDescribing } from "../../services/queue/finish/ending.ts"

/** A success with nothing to keep, together with what is still needed of its job. */
class SuccessRecord implements Ending, EndedJob {
  readonly outcome = "succeeded"
  readonly job = this
  startedAt = 0
  endedAt = 0
  id = 0
  workerId = 0
  run = 0
  attempt = 0
  type = ""
  tenant: string | null = null
  waitedMs = 0
  stage: Stage = "ordinary"
  limited = false
  meta: JobMeta = {}

  copy({ job, startedAt, endedAt }: Ending): this {
    this.startedAt = startedAt
    this.endedAt = endedAt
    this.id = job.id
    this.workerId = job.workerId
    this.run = job.run
    this.attempt = job.attempt
    this.type = job.type
    this.tenant = job.tenant
    this.waitedMs = job.waitedMs
    this.stage = job.stage
    this.limited = job.limited
    this.meta = job.meta
    return this
  }
}

/**
 * Under a backlog, thousands of successes are always waiting to be stored. The more new objects a garbage collection
 * finds alive, the larger Node lets its heap grow. So successes wait in records that are used again and again.
 */
export class SuccessRecords {
  readonly #spare: Array<SuccessRecord> = []

  /** Gives what to keep in place of `ending`. */
  hold(ending: Ending): Ending {
    return needsDescribing(ending) ? ending : (this.#spare.pop() ?? new SuccessRecord()).copy(ending)
  }

  /** From now on these may come to describe other jobs. */
  release(endings: ReadonlyArray<Ending>): void {
    for (const ending of endings) if (ending instanceof SuccessRecord) this.#spare.push(ending)
  }
}
