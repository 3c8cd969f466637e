import { rarely, useLive } from "../../api/live.ts"
import type { Answer, Item } from "../../api/routes.ts"
import { href } from "../../lib/address.ts"
import { State } from "../../ui/state.tsx"

export type Execution = Answer<"GET /workflows/:id">
export type ExecutionSummary = Item<"GET /workflows">

/** Enough of an id to tell it from those around it. */
export const shortId = (id: string) => id.slice(0, 8)

export function ExecutionState({ execution: { state, halted, cancelRequested } }: { execution: ExecutionSummary }) {
  return <State state={halted ? "halted" : cancelRequested ? "cancelling" : state} />
}

export function ExecutionLink({ id }: { id: string }) {
  return (
    <a className="link" href={href(["workflows", id])}>
      {shortId(id)}
    </a>
  )
}

export function ExecutionOfJob({ job }: { job: number }) {
  const [execution] = useLive("GET /workflows", { query: { job } }, rarely).data?.items ?? []
  return execution && <ExecutionLink id={execution.id} />
}
