import { inLocale, type Text } from "../../../domain/text.ts"
import type { BreakerInfo, WorkerInfo } from "./overview.ts"
import type { Reason } from "./why.ts"

type Facts = Readonly<Record<string, string | number | Date | null>>

/** A time in a sentence: UTC, to the second. */
export const timeText = (time: Date) => time.toISOString().replace(/\.\d+Z$/, "Z")

export const plural = (count: number, noun: string) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`

export const reason = (code: string, message: string, remedy: string | null = null, facts: Facts = {}): Reason => ({
  code,
  message,
  remedy,
  facts: Object.fromEntries(
    Object.entries(facts).map(([name, value]) => [name, value instanceof Date ? value.toISOString() : value]),
  ),
})

export const startEngine = "Start `cronqueue serve`, or run `cronqueue tick` every minute."

export const masterOff = reason(
  "master_off",
  "The master switch is off, so nothing runs.",
  "Run `cronqueue switch master on`.",
)

export const inMaintenance = reason(
  "maintenance",
  "Maintenance mode is on, so only the maintenance step runs.",
  "Run `cronqueue switch maintenance off`.",
)

/** For a fact that the dashboard puts into a Hungarian sentence. */
export const inHungarian = (text: Text | null) => text && inLocale(text, "hu")

export const addHandler = "Start an instance that has a handler for it, or cancel the jobs if the name is a mistake."

export const breakerOpen = ({ name, openedAt, probeAt, lastError, localizedError }: BreakerInfo) =>
  reason(
    "breaker_open",
    `The breaker of "${name}" is open${openedAt ? ` since ${timeText(openedAt)}` : ""}, so the jobs that need it wait and use no attempts.${lastError ? ` Last error: ${lastError}` : ""}`,
    `It closes by itself when a probe succeeds${probeAt ? `; the next is due at ${timeText(probeAt)}` : ""}.`,
    {
      name,
      since: openedAt,
      probeAt,
      error: lastError,
      errorInHungarian: inHungarian(localizedError),
    },
  )

export const workerSilent = ({ name, seenAt }: WorkerInfo) =>
  reason(
    "worker_silent",
    `Worker "${name}" has been silent since ${timeText(seenAt)}.`,
    "If it has died, another instance or a later pass takes over its jobs.",
    { worker: name, since: seenAt },
  )

export const outcomesSetAside = (type: string, jobs: number, error: string) =>
  reason(
    "set_aside",
    `The outcome of ${plural(jobs, "job")} of type "${type}" could not be stored, and is set aside: ${error}`,
    "Remove the cause. Storing is tried again every minute, and the job does not run again meanwhile.",
    { type, jobs, error },
  )
