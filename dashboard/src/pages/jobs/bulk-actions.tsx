import { Ban, RotateCw } from "lucide-react"
import { call } from "../../api/client.ts"
import { rarely, useLive } from "../../api/live.ts"
import type { Input } from "../../api/routes.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { DialogButton } from "../../ui/actions.tsx"
import { Facts } from "../../ui/layout.tsx"
import { stateText } from "../../ui/state.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import type { Toast } from "../../ui/toasts.tsx"
import type { Counts } from "./counts.ts"
import { isUnfinished, type JobState, jobStates } from "./states.ts"
import { jobText } from "./text.ts"

type Selection = Input<"POST /jobs/retry">["body"]
export type JobFilter = NonNullable<NonNullable<Selection>["filter"]>

/** Whether a retry of such a job would be accepted. With no type, whether some could be. */
export function useCanRetry(): (job: { readonly state: JobState; readonly type?: string }) => boolean {
  const types = useLive("GET /job-types", {}, rarely).data
  return ({ state, type }) =>
    types !== undefined &&
    !isUnfinished(state) &&
    state !== "succeeded" &&
    types.find(({ name }) => name === type)?.retryByHand !== false
}

/** Says how many jobs an action changed. Fewer than it was meant for is no success, and has a cause. */
export function useOutcome() {
  const text = useText(jobText)
  const outcome =
    (done: (count: number) => string, left: (count: number) => string) =>
    (changed: number, meant: number): Toast =>
      changed >= meant
        ? { message: done(changed) }
        : { message: [changed > 0 && done(changed), left(meant - changed)].filter(Boolean).join(" "), failed: true }
  return { retry: outcome(text.retried, text.notRetried), cancel: outcome(text.cancelled, text.notCancelled) }
}

/** Retries or cancels a selection of `meant` jobs. */
export function useBulkAction() {
  const outcome = useOutcome()
  return async (verb: "retry" | "cancel", body: Selection, meant: number) =>
    outcome[verb]((await call(`POST /jobs/${verb}`, { body })).changed, meant)
}

interface MatchesProps {
  readonly filter: JobFilter
  readonly totals: Counts
}

/** Retries or cancels all that a filter matches. With no state, a retry is for the failed and a cancel for the unfinished. */
export function ActOnMatches({ filter, totals }: MatchesProps) {
  const canRetry = useCanRetry()
  if (Object.values(filter).every((value) => value === undefined)) return null
  const { state, type } = filter
  const retryable = [state ?? "failed"].filter((state) => canRetry({ state, type }))
  const unfinished = (state ? [state] : jobStates).filter(isUnfinished)
  return (
    <div className="row push">
      <MatchesButton verb="retry" states={retryable} filter={filter} totals={totals} />
      <MatchesButton verb="cancel" states={unfinished} filter={filter} totals={totals} />
    </div>
  )
}

function MatchesButton(props: MatchesProps & { verb: "retry" | "cancel"; states: readonly JobState[] }) {
  const { verb, states, filter, totals } = props
  const text = useText(jobText)
  const common = useText(commonText)
  const stateNames = useText(stateText)
  const act = useBulkAction()
  const count = states.reduce((sum, state) => sum + totals.counts[state], 0)
  if (count === 0) return null
  const isAmong = (inexact: readonly JobState[] = []) => states.some((state) => inexact.includes(state))
  const precision = isAmong(totals.approximate) ? "about" : isAmong(totals.atLeast) ? "atLeast" : "exactly"
  const { label, question, warning } = text.matches[verb]
  return (
    <DialogButton
      button={{ label: label(count, precision), icon: verb === "retry" ? RotateCw : Ban }}
      title={question(count, precision)}
      submitLabel={label(count, precision)}
      action={() => act(verb, { filter }, precision === "about" ? 1 : count)}
    >
      <p>{warning}</p>
      <Facts
        facts={[
          [common.state, states.map((state) => stateNames[state]).join(", ")],
          [common.type, filter.type],
          [common.tenant, filter.tenant && <Tenant id={filter.tenant} />],
          [common.search, filter.search],
          ...(["batch", "schedule", "parent"] as const).map(
            (name) => [text[name], filter[name] && `#${filter[name]}`] as const,
          ),
        ]}
      />
    </DialogButton>
  )
}
