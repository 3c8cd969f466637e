import { Schema } from "effect"

/** A cron expression, interval, frequency, spread or zone that cannot be used. `field` is the part at fault. */
export class InvalidTiming extends Schema.TaggedError<InvalidTiming>()("InvalidTiming", {
  field: Schema.String,
  value: Schema.String,
  reason: Schema.String,
}) {
  override get message() {
    const shown = this.value.length > 80 ? `${this.value.slice(0, 80)}…` : this.value
    return `Invalid ${this.field}${shown === "" ? "" : ` ${JSON.stringify(shown)}`}: ${this.reason}`
  }
}
