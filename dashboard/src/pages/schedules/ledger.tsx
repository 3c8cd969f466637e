import { useLocalize, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { href } from "../../lib/address.ts"
import { Badge } from "../../ui/badge.tsx"
import { State } from "../../ui/state.tsx"
import { Event } from "../../ui/timeline.tsx"
import { type LedgerEntry, succeeded, toneOfEntry, useExplanation, useSpan } from "./slots.tsx"
import { scheduleText } from "./text.ts"

type Stretch = [newest: LedgerEntry, ...older: LedgerEntry[]]

const endedAlike = (a: LedgerEntry, b: LedgerEntry) =>
  (a.jobState === "succeeded" || a.jobState === "failed") &&
  a.jobState === b.jobState &&
  a.jobError === b.jobError &&
  a.backfilled === b.backfilled &&
  (a.lateSeconds === null) === (b.lateSeconds === null) &&
  JSON.stringify([a.members, a.cause]) === JSON.stringify([b.members, b.cause])

/** Folds neighbouring runs that ended alike, so that last night's gap is not a hundred rows down. */
function stretchesOf(ledger: readonly LedgerEntry[]): Stretch[] {
  const stretches: Stretch[] = []
  for (const entry of ledger) {
    const current = stretches.at(-1)
    if (current && endedAlike(current[0], entry)) current.push(entry)
    else stretches.push([entry])
  }
  return stretches
}

/** What became of each slot, newest first, with the reason for every gap. */
export function Ledger({ ledger }: { ledger: readonly LedgerEntry[] }) {
  const text = useText(scheduleText)
  if (ledger.length === 0) return <p className="muted">{text.noSlots}</p>
  return (
    <ol className="timeline" aria-label={text.ledger}>
      {stretchesOf(ledger).map((stretch) =>
        stretch.length === 1 ? (
          <OneEntry key={stretch[0].from} entry={stretch[0]} />
        ) : (
          <AlikeRuns key={stretch.at(-1)?.from} stretch={stretch} />
        ),
      )}
    </ol>
  )
}

function OneEntry({ entry }: { entry: LedgerEntry }) {
  const text = useText(scheduleText)
  const span = useSpan()
  const format = useFormat()
  const { outcome, slots, jobState, backfilled, lateSeconds } = entry
  const tone = toneOfEntry(entry)
  const beside = (
    <>
      {outcome === "ran" && jobState ? <State state={jobState} /> : <Badge tone={tone}>{text.outcomes[outcome]}</Badge>}
      {backfilled && <Badge tone="accent">{text.backfilled}</Badge>}
      {lateSeconds !== null && <Badge tone="warn">{text.lateBy(format.duration(lateSeconds * 1000))}</Badge>}
      {slots > 1 && <span className="muted small">{text.slotCount(slots)}</span>}
      <EntryJob entry={entry} />
    </>
  )
  return (
    <Event tone={tone} title={span(entry.from, entry.to)} beside={beside}>
      <Explanation entry={entry} />
    </Event>
  )
}

function AlikeRuns({ stretch }: { stretch: Stretch }) {
  const text = useText(scheduleText)
  const span = useSpan()
  const [newest] = stretch
  return (
    <Event
      tone={toneOfEntry(newest)}
      title={span((stretch.at(-1) ?? newest).from, newest.to)}
      beside={
        <>
          <Badge tone={toneOfEntry(newest)}>
            {(succeeded(newest) ? text.succeededRuns : text.failedRuns)(stretch.length)}
          </Badge>
          {newest.backfilled && <Badge tone="accent">{text.backfilled}</Badge>}
          {newest.lateSeconds !== null && <Badge tone="warn">{text.late}</Badge>}
          {!succeeded(newest) && <EntryJob entry={newest} />}
        </>
      }
    >
      <Explanation entry={newest} />
      <details>
        <summary>{text.showEach}</summary>
        <ul className="row small">
          {stretch.map(({ from, to, jobId }) => (
            <li key={from}>
              <a className="badge" data-tone="neutral" href={jobId ? href(["jobs", jobId]) : undefined}>
                {span(from, to)}
              </a>
            </li>
          ))}
        </ul>
      </details>
    </Event>
  )
}

function EntryJob({ entry: { jobId } }: { entry: LedgerEntry }) {
  const common = useText(commonText)
  return (
    jobId && (
      <a className="link small push" href={href(["jobs", jobId])}>
        {common.job(jobId)}
      </a>
    )
  )
}

function Explanation({ entry }: { entry: LedgerEntry }) {
  const error = useLocalize()(entry.localizedJobError ?? entry.jobError)
  const cause = useExplanation()(entry)
  return (
    <>
      {error && <p className="toned">{error}</p>}
      {cause && <p className="muted">{cause}</p>}
    </>
  )
}
