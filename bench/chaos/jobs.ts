import { Job } from "cronqueue"
import { Schedule, Schema } from "effect"
import { rules } from "./rules.ts"

const payload = Schema.Struct({ token: Schema.String, ms: Schema.Number })

export type Payload = typeof payload.Type

// A result is the name of the execution that gave it. Retries are quick and many, so that a fault fails no job.
export const common = {
  payload,
  result: Schema.String,
  retry: Schedule.spaced("500 millis"),
  attempts: { transient: 20, other: 20 },
}

export const jobs = {
  plain: Job.make("plain", common),
  flaky: Job.make("flaky", common),
  transfer: Job.make("transfer", { ...common, timeout: "8 seconds", errors: { SqlError: "transient" } }),
  once: Job.make("once", { ...common, atMostOnce: true }),
  limited: Job.make("limited", {
    ...common,
    concurrency: rules.concurrency,
    rate: { limit: rules.startsPerSecond, per: "1 second" },
  }),
  parent: Job.make("parent", common),
  gathered: Job.make("gathered", common),
  doomed: Job.make("doomed", common),
  slot: Job.make("slot", common),
  poison: Job.make("poison", common),
  novel: Job.make("novel", common),
}

export type JobName = keyof typeof jobs
