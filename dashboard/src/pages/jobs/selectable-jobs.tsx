import { Ban, RotateCw } from "lucide-react"
import { useState } from "react"
import { useCanAct } from "../../api/session.ts"
import { useText } from "../../i18n/catalog.ts"
import { useAddress } from "../../lib/address.ts"
import { Button } from "../../ui/button.tsx"
import { ActionButton } from "../../ui/actions.tsx"
import { useBulkAction, useCanRetry } from "./bulk-actions.tsx"
import { JobTable } from "./job-table.tsx"
import { isUnfinished, type Job } from "./states.ts"
import { jobText } from "./text.ts"

const noIds: readonly number[] = []

/** The ticked ids, and the rows as they stood at the first tick: a busy list must not move under the pointer. */
function useTicks(latest: readonly Job[]) {
  const address = useAddress()
  const [state, setState] = useState({ address, jobs: latest, ticked: noIds })
  const holding = state.address === address && state.ticked.length > 0
  const { jobs, ticked } = holding ? state : { jobs: latest, ticked: noIds }
  return { jobs, ticked, setTicked: (ids: readonly number[]) => setState({ address, jobs, ticked: ids }) }
}

/** A table of jobs whose rows can be ticked, and then retried or cancelled together. */
export function SelectableJobs({ jobs: latest }: { jobs: readonly Job[] }) {
  const text = useText(jobText)
  const act = useBulkAction()
  const canRetry = useCanRetry()
  const { jobs, ticked, setTicked } = useTicks(latest)
  if (!useCanAct()) return <JobTable jobs={jobs} />

  const chosen = jobs.filter(({ id }) => ticked.includes(id))
  const retryable = chosen.filter(canRetry).map(({ id }) => id)
  const cancellable = chosen.filter(({ state }) => isUnfinished(state)).map(({ id }) => id)
  const allChosen = chosen.length === jobs.length
  const actOn = (ids: readonly number[], verb: "retry" | "cancel") => async () => {
    const toast = await act(verb, { ids }, ids.length)
    setTicked(noIds)
    return toast
  }
  return (
    <>
      <JobTable
        jobs={jobs}
        select={{
          name: text.selectAll,
          kind: "select",
          head: (
            <input
              type="checkbox"
              aria-label={text.selectAll}
              checked={allChosen}
              onChange={() => setTicked(allChosen ? [] : jobs.map(({ id }) => id))}
            />
          ),
          cell: ({ id }) => (
            <input
              type="checkbox"
              aria-label={text.select(id)}
              checked={ticked.includes(id)}
              onChange={({ target }) =>
                setTicked(target.checked ? [...ticked, id] : ticked.filter((other) => other !== id))
              }
            />
          ),
        }}
      />
      {chosen.length > 0 && (
        <div className="card-foot row selection">
          <strong>{text.selected(chosen.length)}</strong>
          {retryable.length > 0 && (
            <ActionButton
              label={text.retrySelected(retryable.length)}
              icon={RotateCw}
              variant="primary"
              action={actOn(retryable, "retry")}
            />
          )}
          {cancellable.length > 0 && (
            <ActionButton
              label={text.cancelSelected(cancellable.length)}
              icon={Ban}
              action={actOn(cancellable, "cancel")}
            />
          )}
          <Button label={text.clearSelection} variant="quiet" onClick={() => setTicked(noIds)} />
        </div>
      )}
    </>
  )
}
