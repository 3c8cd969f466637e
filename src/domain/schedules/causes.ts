import { type SlotOutcome, type Span, splitSpan } from "./plan.ts"
import type { Timing } from "./timing.ts"

export const CAUSE_CODES = [
  "master_off",
  "maintenance",
  "switch_off",
  "schedule_paused",
  "type_paused",
  "tenant_paused",
  "source_inactive",
  "schedule_error",
  "job_not_started",
  "group_empty",
] as const

/** What kept a slot from running, or from running on time. `name` is the switch, type or tenant. */
export interface SlotCause {
  readonly code: (typeof CAUSE_CODES)[number]
  readonly name: string | null
}

export interface ExplainedSpan extends Span {
  readonly cause?: SlotCause | undefined
}

/** A cause, and the slots that it explains: those with one of `outcomes`, from `since` up to `until`. */
export interface Hindrance {
  readonly cause: SlotCause
  readonly outcomes: ReadonlyArray<SlotOutcome>
  readonly since?: number
  readonly until?: number
}

/** Gives each slot the first cause that explains it, and splits a span where its cause changes. */
export const explainSpans = (
  spans: ReadonlyArray<Span>,
  timing: Timing,
  hindrances: ReadonlyArray<Hindrance>,
): ReadonlyArray<ExplainedSpan> =>
  hindrances.reduce<ReadonlyArray<ExplainedSpan>>(
    (explained, { cause, outcomes, since = -Infinity, until = Infinity }) =>
      explained.flatMap((span) => {
        if (span.cause !== undefined || !outcomes.includes(span.outcome)) return [span]
        const { before, within, after } = splitSpan(span, timing, since, until)
        return within === undefined
          ? [span]
          : [before, { ...within, cause }, after].filter((part) => part !== undefined)
      }),
    spans,
  )

/** A cause as a clause in English, such as `the master switch was off`. */
export const causeInWords = ({ code, name }: SlotCause): string =>
  ({
    master_off: "the master switch was off",
    maintenance: "maintenance mode was on",
    switch_off: `the switch "${name}" was off`,
    schedule_paused: "the schedule was paused",
    type_paused: `the type "${name}" was paused`,
    tenant_paused: `the tenant "${name}" was paused`,
    source_inactive: "its source listed it as inactive",
    schedule_error: "an error kept it from becoming a job",
    job_not_started: "the job before it was still waiting to start",
    group_empty: "its group had no members",
  })[code]
