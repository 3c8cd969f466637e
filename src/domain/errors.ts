import { Data, type Duration } from "effect"
import type { FinalOutcome, RunDetails } from "./outcome.ts"
import type { ErrorClass } from "./retry.ts"
import type { Text } from "./text.ts"

/** A handler's failure that states its own class, so it needs no entry in the job type's `errors`. */
export class JobError extends Data.TaggedError("JobError")<{
  readonly class: ErrorClass
  /** What went wrong and what an operator can do about it. */
  readonly message: string
  /** Wait at least this long before the next attempt. */
  readonly retryAfter?: Duration.Input | undefined
  /** Names the kind of failure in history, in place of the tag. */
  readonly code?: string | undefined
  /** The message for notifications, by locale. */
  readonly localized?: Text | undefined
  readonly cause?: unknown
}> {}

/** A job was refused, and nothing of the call that carried it was stored. */
export class InvalidJob extends Data.TaggedError("InvalidJob")<{
  readonly type: string
  readonly problem: string
  /** The job's place in a bulk call, from 0. */
  readonly index?: number | undefined
  /** The Schema's own error, where that refused the payload. */
  readonly cause?: unknown
}> {
  override get message() {
    return `Cannot enqueue ${JSON.stringify(this.type.slice(0, 200))}: ${this.problem}`
  }
}

/** An option or an argument is outside what it may be. */
export class InvalidSetting extends Data.TaggedError("InvalidSetting")<{
  readonly setting: string
  readonly problem: string
}> {
  override get message() {
    return `${this.setting} ${this.problem}`
  }
}

/** Two handlers, sources, steps or status sections of one kind have the same name. */
export class DuplicateName extends Data.TaggedError("DuplicateName")<{
  readonly kind: string
  readonly duplicate: string
}> {
  override get message() {
    return `The ${this.kind} "${this.duplicate}" is registered twice. Remove or rename one of them.`
  }
}

/** No job has this id, or none of the type that was asked for. */
export class JobNotFound extends Data.TaggedError("JobNotFound")<{
  readonly id: number
  /** Set where the id is that of a job of another type. */
  readonly types?: { readonly expected: string; readonly found: string } | undefined
}> {
  override get message() {
    if (this.types !== undefined) {
      const { expected, found } = this.types
      return `Job ${this.id} is of the type "${found}", not "${expected}". Check the id, or ask for it by its own type.`
    }
    return `There is no job ${this.id}. Check the id; finished jobs are pruned after the retention period, or sooner if their type sets keepSuccesses.`
  }
}

/** No batch has this id. */
export class BatchNotFound extends Data.TaggedError("BatchNotFound")<{ readonly id: number }> {
  override get message() {
    return `There is no batch ${this.id}. Check the id; finished batches are pruned after the retention period.`
  }
}

/** An awaited job ended without a result that can be given back. */
export class JobDidNotSucceed extends Data.TaggedError("JobDidNotSucceed")<{
  readonly id: number
  readonly state: FinalOutcome
  readonly details: RunDetails
}> {
  override get message() {
    if (this.state === "succeeded") {
      return `Job ${this.id} ran, but its result was too large to keep (over 1 MB), was not JSON, or does not fit its Schema. Return less, or store it elsewhere.`
    }
    const why = this.details.error?.message ?? this.details.reason
    return `Job ${this.id} ended as ${this.state}${why === undefined ? "." : `: ${why}`}`
  }
}

/** The database did not answer, or would not let the engine in. */
export class DatabaseUnreachable extends Data.TaggedError("DatabaseUnreachable")<{
  /** Host, port and name, or a folder. Never a password. */
  readonly place: string
  readonly problem: string
  readonly remedy: string
}> {
  override get message() {
    return `Cannot use the database at ${this.place}: ${this.problem}. ${this.remedy}`
  }
}

/** Another process has the embedded database open. */
export class DataFolderInUse extends Data.TaggedError("DataFolderInUse")<{ readonly dataDir: string }> {
  override get message() {
    return (
      `Another process is using the embedded database in ${this.dataDir}. ` +
      `Stop it, choose another CRONQUEUE_DATA_DIR, or set DATABASE_URL to run several instances.`
    )
  }
}

/** The database's tables are too new or too old for this build. */
export class SchemaMismatch extends Data.TaggedError("SchemaMismatch")<{
  readonly schema: string
  readonly needed: number
  readonly found: number
  readonly behind: "build" | "database"
  /** The tables are up to date, and it is the SQL functions that are older than this build's. */
  readonly functions?: boolean | undefined
}> {
  override get message() {
    if (this.functions) {
      return `The schema "${this.schema}" has older SQL functions than this build. Run "cronqueue migrate".`
    }
    return this.behind === "build"
      ? `The schema "${this.schema}" needs a build that knows version ${this.needed}, and this one knows ${this.found}. Upgrade cronqueue.`
      : `The schema "${this.schema}" is at version ${this.found}, and this build needs ${this.needed}. Run "cronqueue migrate".`
  }
}

/** A pass could not go on. */
export class PassFailed extends Data.TaggedError("PassFailed")<{
  readonly step: string
  readonly problem: string
}> {
  override get message() {
    return `The pass ended in the step "${this.step}": ${this.problem}`
  }
}
