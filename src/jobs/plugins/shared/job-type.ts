import { Schema } from "effect"
import { Job } from "../../../index.ts"
import type { Settings } from "./settings.ts"

export const sourceName = "plugins"
export const jobTypeName = "plugin_job"

/** A job's key in the source. Neither id can hold a slash. */
export const keyOf = (plugin: string, job: string) => `${plugin}/${job}`

/** Every plugin's jobs share this one type, and with it the limit on runs at once. */
export const pluginJobType = ({ maxConcurrent }: Settings) =>
  Job.make(jobTypeName, {
    title: { en: "Plugin job", hu: "Bővítmény feladata" },
    payload: Schema.Struct({ job: Schema.String }),
    errors: { SqlError: "other" },
    attempts: { permanent: 1, transient: 1, other: 1 },
    atMostOnce: true,
    retryByHand: false,
    concurrency: { perInstance: maxConcurrent, perKey: 1 },
    limitKey: "job",
    // Only a backstop: each run keeps its own timeout, of an hour at most, and the minute after it.
    timeout: "65 minutes",
    // Administrators hear of three failures in a row, through the schedule.
    notify: { found: false, failure: "never" },
  })
