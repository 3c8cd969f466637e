import { useText } from "../../i18n/catalog.ts"
import { useFormat } from "../../i18n/format.ts"
import { Dot } from "../../ui/badge.tsx"
import { stateText, toneOf } from "../../ui/state.tsx"
import type { Counts } from "./counts.ts"
import { type JobState, jobStates } from "./states.ts"
import { jobText } from "./text.ts"

interface Props {
  readonly totals: Counts | undefined
  readonly current?: JobState
  readonly linkTo: (state: JobState) => string
}

/** How many jobs are in each state. Each count is a link to those jobs. */
export function StateCounts({ totals, current, linkTo }: Props) {
  const text = useText(jobText)
  const states = useText(stateText)
  const format = useFormat()
  const figure = (state: JobState) => {
    if (totals === undefined) return "–"
    const count = totals.counts[state]
    if (totals.approximate?.includes(state)) return `≈${format.compact(count)}`
    if (totals.atLeast?.includes(state)) return `${format.compact(count)}+`
    return count < 100_000 ? format.number(count) : format.compact(count)
  }
  return (
    <nav className="card counts" aria-label={text.byState}>
      {jobStates.map((state) => (
        <a
          key={state}
          className="count"
          data-tone={toneOf(state)}
          href={linkTo(state)}
          aria-current={state === current || undefined}
        >
          <span>
            <Dot tone={toneOf(state)} />
            {states[state]}
          </span>
          <strong className="figure">{figure(state)}</strong>
        </a>
      ))}
    </nav>
  )
}
