import { Ban, Layers, Lock, RotateCw } from "lucide-react"
import { call } from "../../api/client.ts"
import { useLive } from "../../api/live.ts"
import { useLocalize, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { millisBetween, useFormat } from "../../i18n/format.ts"
import { href, oneOf, useAddress } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { ActionButton, DialogButton } from "../../ui/actions.tsx"
import { EmptyList } from "../../ui/empty.tsx"
import { ChoiceFilter } from "../../ui/inputs.tsx"
import { Card, Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { State, stateText } from "../../ui/state.tsx"
import { Moment } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { useOutcome } from "../jobs/bulk-actions.tsx"
import { SelectableJobs } from "../jobs/selectable-jobs.tsx"
import { type Batch, BatchProgress, endedItems } from "./batch-progress.tsx"
import { batchText } from "./text.ts"

const itemStates = ["running", "failed"] as const

export function BatchPage({ id }: { id: number }) {
  const localize = useLocalize()
  const text = useText(batchText)
  const common = useText(commonText)
  const sections = useText(sectionText)
  const states = useText(stateText)
  const { query } = useAddress()
  const items = useLive("GET /jobs", {
    query: { batch: id, state: oneOf(itemStates, query.state), cursor: query.cursor, brief: true },
  })
  return (
    <Loaded query={useLive("GET /batches/:id", { params: { id } }, { everyMs: 1000 })}>
      {(batch) => (
        <Page
          title={localize(batch.title ?? batch.name)}
          badge={<State state={batch.state} />}
          subtitle={
            <>
              #{id} · <Moment at={batch.createdAt} />{" "}
              {batch.tenant && (
                <>
                  · <Tenant id={batch.tenant} />
                </>
              )}
            </>
          }
          back={{ label: sections.batches, href: href(["batches"]) }}
          actions={<BatchActions batch={batch} />}
        >
          <Card title={text.progress}>
            <div className="stack">
              <BatchProgress batch={batch} />
              <BatchFigures batch={batch} />
            </div>
          </Card>
          <PagedCard
            title={text.items}
            aside={<ChoiceFilter name="state" label={common.state} choices={itemStates} labels={states} />}
            query={items}
            empty={<EmptyList icon={Layers} title={text.noItems} hint={text.noItemsHint} />}
          >
            {(jobs) => <SelectableJobs jobs={jobs} />}
          </PagedCard>
        </Page>
      )}
    </Loaded>
  )
}

function BatchFigures({ batch }: { batch: Batch }) {
  const text = useText(batchText)
  const states = useText(stateText)
  const format = useFormat()
  const figures = [
    [states.succeeded, format.number(batch.completed)],
    [states.failed, format.number(batch.failed)],
    [states.skipped, format.number(batch.skipped - batch.cancelled)],
    [states.cancelled, format.number(batch.cancelled)],
    [text.found, format.number(batch.found)],
    batch.finishedAt
      ? [text.took, format.duration(millisBetween(batch.createdAt, batch.finishedAt))]
      : [text.remaining, format.number(batch.total - endedItems(batch))],
  ]
  return (
    <dl className="figures">
      {figures.map(([name, value]) => (
        <div key={name}>
          <dt className="muted small">{name}</dt>
          <dd className="figure">{value}</dd>
        </div>
      ))}
    </dl>
  )
}

function BatchActions({ batch }: { batch: Batch }) {
  const text = useText(batchText)
  const outcome = useOutcome()
  const { id, state, failed } = batch
  const retry = async () => {
    const after = await call("POST /batches/:id/retry", { params: { id } })
    return outcome.retry(Math.max(0, failed - after.failed), failed)
  }
  const act = (verb: "close" | "cancel", message: string) => () =>
    call(`POST /batches/:id/${verb}`, { params: { id } }).then(() => ({ message }))
  return (
    <>
      {failed > 0 && <ActionButton label={text.retryFailed(failed)} icon={RotateCw} variant="primary" action={retry} />}
      {state === "open" && <ActionButton label={text.close} icon={Lock} action={act("close", text.closed)} />}
      {(state === "open" || state === "running") && (
        <DialogButton
          button={{ label: text.cancel, icon: Ban }}
          title={text.cancelTitle(batch.total - endedItems(batch))}
          submitLabel={text.cancel}
          action={act("cancel", text.cancelled)}
        >
          <p>{text.cancelWarning}</p>
        </DialogButton>
      )}
    </>
  )
}
