import { Config, Effect, Result } from "effect"
import { InvalidSetting, Timing } from "../../../index.ts"

const read = (name: string, fallback: string) =>
  Config.String(name).pipe(
    Config.withDefault(""),
    Config.map((text) => text.trim() || fallback),
    Effect.orDie,
  )

const invalid = (name: string, problem: string) => new InvalidSetting({ setting: name, problem })

/** Racona clamps a number that is out of range instead of refusing it. */
const clamped = Effect.fnUntraced(function* (name: string, fallback: number, min: number, max: number) {
  const text = yield* read(name, String(fallback))
  if (!/^-?\d+$/.test(text)) return yield* invalid(name, `must be a whole number from ${min} to ${max}, not "${text}".`)
  return Math.min(max, Math.max(min, Number(text)))
})

const zone = Effect.gen(function* () {
  const text = yield* read("SCHEDULER_DEFAULT_TIMEZONE", "Europe/Budapest")
  if (Result.isSuccess(Timing.parseZone(text))) return text
  return yield* invalid("SCHEDULER_DEFAULT_TIMEZONE", `must be an IANA zone, such as Europe/Budapest, not "${text}".`)
})

/** Racona's `SCHEDULER_…` variables. */
export const settings = Effect.all({
  enabled: Effect.map(read("SCHEDULER_ENABLED", "true"), (text) => text.toLowerCase() !== "false"),
  maxConcurrent: clamped("SCHEDULER_MAX_CONCURRENT", 2, 1, 20),
  timeoutSeconds: clamped("SCHEDULER_JOB_TIMEOUT_SECONDS", 600, 10, 3600),
  missedGraceSeconds: clamped("SCHEDULER_MISSED_GRACE_SECONDS", 300, 0, 86_400),
  retentionDays: clamped("SCHEDULER_RUN_RETENTION_DAYS", 30, 1, 3650),
  zone,
})

export type Settings = Effect.Success<typeof settings>
