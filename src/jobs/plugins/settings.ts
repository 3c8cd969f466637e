import { Config } from "effect"

/** Racona clamps a setting that is out of range instead of refusing it. */
const clamped = (name: string, fallback: number, min: number, max: number) =>
  Config.Int(`SCHEDULER_${name}`).pipe(
    Config.withDefault(fallback),
    Config.map((value) => Math.min(max, Math.max(min, value))),
  )

/** Racona's `SCHEDULER_…` variables. */
export const settings = Config.all({
  enabled: Config.String("SCHEDULER_ENABLED").pipe(
    Config.withDefault("true"),
    Config.map((value) => value.trim().toLowerCase() !== "false"),
  ),
  maxConcurrent: clamped("MAX_CONCURRENT", 2, 1, 20),
  timeoutSeconds: clamped("JOB_TIMEOUT_SECONDS", 600, 10, 3600),
  missedGraceSeconds: clamped("MISSED_GRACE_SECONDS", 300, 0, 86_400),
  retentionDays: clamped("RUN_RETENTION_DAYS", 30, 1, 3650),
  zone: Config.String("SCHEDULER_DEFAULT_TIMEZONE").pipe(Config.withDefault("Europe/Budapest")),
})

export type Settings = Config.Success<typeof settings>
