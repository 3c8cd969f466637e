import {
  AlarmClock,
  Ban,
  Check,
  CircleDashed,
  Clock,
  Hourglass,
  Link,
  type LucideIcon,
  Play,
  RotateCw,
  SkipForward,
  Unplug,
  X,
} from "lucide-react"
import { catalog, labelOf, useText } from "../i18n/catalog.ts"
import { Badge, type Tone } from "./badge.tsx"

/** How the state of a job or batch, or the outcome of a run, looks. */
const looks = new Map<string, readonly [Tone, LucideIcon]>([
  ["blocked", ["neutral", Link]],
  ["scheduled", ["neutral", Clock]],
  ["ready", ["accent", Hourglass]],
  ["open", ["accent", CircleDashed]],
  ["running", ["busy", Play]],
  ["succeeded", ["good", Check]],
  ["success", ["good", Check]],
  ["failed", ["bad", X]],
  ["timeout", ["bad", AlarmClock]],
  ["cancelling", ["neutral", Ban]],
  ["cancelled", ["neutral", Ban]],
  ["skipped", ["neutral", SkipForward]],
  ["expired", ["warn", AlarmClock]],
  ["retried", ["warn", RotateCw]],
  ["snoozed", ["neutral", Clock]],
  ["deferred", ["warn", Unplug]],
  ["interrupted", ["warn", Unplug]],
  ["lost", ["warn", Unplug]],
  ["waiting", ["accent", Clock]],
  ["halted", ["bad", Unplug]],
  ["received", ["accent", Check]],
  ["abandoned", ["neutral", SkipForward]],
])

export const stateText = catalog(
  {
    blocked: "Blocked",
    scheduled: "Scheduled",
    ready: "Ready",
    open: "Open",
    running: "Running",
    succeeded: "Succeeded",
    success: "Succeeded",
    failed: "Failed",
    timeout: "Timed out",
    cancelling: "Cancelling",
    cancelled: "Cancelled",
    skipped: "Skipped",
    expired: "Expired",
    retried: "Retried",
    snoozed: "Snoozed",
    deferred: "Held by a breaker",
    interrupted: "Interrupted",
    lost: "Worker lost",
    waiting: "Waiting",
    halted: "Halted",
    received: "Received",
    abandoned: "Not needed",
  },
  {
    blocked: "Másikra vár",
    scheduled: "Ütemezett",
    ready: "Sorban áll",
    open: "Nyitott",
    running: "Fut",
    succeeded: "Sikeres",
    success: "Sikeres",
    failed: "Sikertelen",
    timeout: "Időtúllépés",
    cancelling: "Visszavonás alatt",
    cancelled: "Visszavont",
    skipped: "Kihagyott",
    expired: "Lejárt",
    retried: "Újrapróbált",
    snoozed: "Elhalasztott",
    deferred: "Megszakító tartja",
    interrupted: "Megszakadt",
    lost: "Kiesett feldolgozó",
    waiting: "Várakozik",
    halted: "Elakadt",
    received: "Megérkezett",
    abandoned: "Nem kellett",
  },
)

export const toneOf = (state: string): Tone => looks.get(state)?.[0] ?? "neutral"

export function State({ state }: { state: string }) {
  return (
    <Badge tone={toneOf(state)} icon={looks.get(state)?.[1]}>
      {labelOf(useText(stateText), state)}
    </Badge>
  )
}
