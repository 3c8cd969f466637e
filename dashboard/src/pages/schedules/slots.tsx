import type { Item } from "../../api/routes.ts"
import { Legend } from "../../charts/time-chart.tsx"
import { labelOf, useLocalize, useText } from "../../i18n/catalog.ts"
import { useFormat } from "../../i18n/format.ts"
import { href } from "../../lib/address.ts"
import { slotCauseText } from "../../reasons/slot-causes.ts"
import type { Tone } from "../../ui/badge.tsx"
import { stateText, toneOf } from "../../ui/state.tsx"
import { scheduleText } from "./text.ts"

export type Schedule = Item<"GET /schedules">
export type LedgerEntry = Schedule["ledger"][number]

/** A gap that someone chose is grey. One that nobody chose is amber. */
const gapTones = {
  queued: "accent",
  missed: "warn",
  overlap: "warn",
  expired: "warn",
  inactive: "neutral",
  switched_off: "neutral",
} as const

export const toneOfEntry = ({ outcome, jobState }: LedgerEntry): Tone =>
  outcome === "ran" ? toneOf(jobState ?? "") : gapTones[outcome]

export const succeeded = ({ outcome, jobState }: LedgerEntry) => outcome === "ran" && jobState === "succeeded"

/** "25 Dec, 03:00", or the first and last of several slots. */
export function useSpan(): (from: string, to: string) => string {
  const { clock, dayAndClock } = useFormat()
  return (from, to) => {
    if (from === to) return dayAndClock(from)
    const sameDay = new Date(from).toDateString() === new Date(to).toDateString()
    return `${dayAndClock(from)} – ${(sameDay ? clock : dayAndClock)(to)}`
  }
}

/** Why an entry's slots did not run, or ran late, and how a group's members fared. */
export function useExplanation(): (entry: LedgerEntry) => string {
  const text = useText(scheduleText)
  const causes = useText(slotCauseText)
  return ({ outcome, cause, members }) =>
    [
      members && (members.failed > 0 ? text.membersFailed(members.failed, members.jobs) : text.members(members.jobs)),
      members && members.skipped > 0 && text.membersSkipped(members.skipped),
      cause ? causes[cause.code](cause.name ?? "") : text.causes[outcome],
    ]
      .filter(Boolean)
      .join(" ")
}

function useLooks(ledger: readonly LedgerEntry[]) {
  const localize = useLocalize()
  const text = useText(scheduleText)
  const states = useText(stateText)
  const span = useSpan()
  const explain = useExplanation()
  return ledger.toReversed().map((entry) => {
    const { outcome, jobState, from, to, slots, jobId } = entry
    const label = outcome === "ran" && jobState ? labelOf(states, jobState) : text.outcomes[outcome]
    const cause = localize(entry.localizedJobError ?? entry.jobError) || explain(entry)
    const mark = entry.backfilled ? text.backfilled : entry.lateSeconds !== null && text.late
    const tone = toneOfEntry(entry)
    const attributes = {
      title: [span(from, to), slots > 1 && text.slotCount(slots), label, mark, cause].filter(Boolean).join(" · "),
      "data-tone": tone,
      "data-shape": outcome === "ran" ? "run" : "gap",
      "data-late": entry.lateSeconds === null ? undefined : "",
      "data-length": slots === 1 ? "one" : slots < 4 ? "few" : "many",
    }
    return { from, jobId, label, tone, attributes }
  })
}

/** The last few slots, for a table's cell. */
export function SlotDots({ ledger }: { ledger: readonly LedgerEntry[] }) {
  const text = useText(scheduleText)
  const looks = useLooks(ledger)
  if (ledger.length === 0) return null
  return (
    <div
      className="slots compact"
      role="img"
      aria-label={text.recentSummary(ledger.filter(succeeded).length, ledger.length)}
    >
      {looks.map(({ from, attributes }) => (
        <span key={from} {...attributes} />
      ))}
    </div>
  )
}

const STRIP_LENGTH = 60

/** Slots from left to right, coloured by outcome. The ledger says the same in words, so the keyboard skips this. */
export function SlotStrip({ ledger, upcoming }: { ledger: readonly LedgerEntry[]; upcoming: readonly string[] }) {
  const text = useText(scheduleText)
  const format = useFormat()
  const looks = useLooks(ledger.slice(0, STRIP_LENGTH))
  const [first, last] = [looks[0]?.from ?? upcoming[0], upcoming.at(-1) ?? ledger[0]?.to]
  if (first === undefined || last === undefined) return null
  return (
    <div className="stack tight" aria-hidden>
      <div className="slots">
        {looks.map(({ from, jobId, attributes }) => (
          <a key={from} {...attributes} tabIndex={-1} href={jobId ? href(["jobs", jobId]) : undefined} />
        ))}
        {upcoming.map((at) => (
          <span
            key={at}
            data-tone="neutral"
            data-shape="upcoming"
            title={`${format.dayAndClock(at)} · ${text.upcoming}`}
          />
        ))}
      </div>
      <div className="row spread muted small">
        <span>{format.dayAndClock(first)}</span>
        <span>{format.dayAndClock(last)}</span>
      </div>
      <Legend items={[...new Map(looks.map((look) => [look.label, look])).values()]} />
    </div>
  )
}
