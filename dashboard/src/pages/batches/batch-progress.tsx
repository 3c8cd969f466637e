import type { Item } from "../../api/routes.ts"
import { Meter } from "../../charts/meter.tsx"
import { useLocalize, useText } from "../../i18n/catalog.ts"
import { useFormat } from "../../i18n/format.ts"
import { batchText } from "./text.ts"

export type Batch = Item<"GET /batches">

export const endedItems = ({ completed, failed, skipped }: Batch) => completed + failed + skipped

export function BatchProgress({ batch }: { batch: Batch }) {
  const text = useText(batchText)
  const localize = useLocalize()
  const format = useFormat()
  const { total, completed, failed, skipped } = batch
  // Rounded down, so that 100% means finished.
  const share = total === 0 ? Number(batch.finishedAt !== null) : Math.floor((100 * endedItems(batch)) / total) / 100
  return (
    <div className="progress">
      <div className="row spread small">
        <span className="muted">{text.done(format.number(endedItems(batch)), format.number(total))}</span>
        <strong>{format.percent(share)}</strong>
      </div>
      <Meter
        label={localize(batch.title ?? batch.name)}
        total={total}
        parts={[
          ["good", completed],
          ["bad", failed],
          ["neutral", skipped],
        ]}
      />
    </div>
  )
}
