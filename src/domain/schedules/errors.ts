import { Data } from "effect"

/** A schedule, or a request about one, that cannot be used. `field` is the part at fault. */
export class InvalidSchedule extends Data.TaggedError("InvalidSchedule")<{
  readonly field: string
  readonly message: string
}> {}

/** No schedule has that id or name. */
export class ScheduleNotFound extends Data.TaggedError("ScheduleNotFound")<{ readonly schedule: string }> {
  override get message() {
    return (
      `There is no schedule ${JSON.stringify(this.schedule)}. ` +
      "A new one exists once its source has been read, unless `cronqueue schedules sources` shows its entry as bad."
    )
  }
}

/** A schedule cannot be run by hand while its last job is unfinished. */
export class ScheduleBusy extends Data.TaggedError("ScheduleBusy")<{
  readonly schedule: string
  readonly jobId: number
}> {
  override get message() {
    return (
      `Cannot run ${JSON.stringify(this.schedule)} now: its job ${this.jobId} is unfinished. ` +
      `Wait for that job or cancel it, or give the schedule overlap: allow.`
    )
  }
}

/** A source could not be read. Its schedules stay as they were. */
export class SourceFailed extends Data.TaggedError("SourceFailed")<{
  readonly source: string
  readonly reason: string
}> {
  override get message() {
    return `Cannot read the source ${JSON.stringify(this.source)}, so its schedules stay as they were: ${this.reason}`
  }
}
