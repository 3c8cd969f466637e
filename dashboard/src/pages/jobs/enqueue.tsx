import type { Schema } from "effect"
import { Plus } from "lucide-react"
import { parseExact } from "../../../../src/domain/json/exact.ts"
import { call } from "../../api/client.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href } from "../../lib/address.ts"
import { DialogButton, InvalidInput } from "../../ui/actions.tsx"
import { Checkbox, Field } from "../../ui/inputs.tsx"
import type { Toast } from "../../ui/toasts.tsx"
import { useJobTypes } from "./filters.tsx"
import { orderText } from "./order-text.ts"
import { jobText } from "./text.ts"

/** Says that a job was made, with a link to it. */
export function useQueuedToast(): (id: number) => Toast {
  const common = useText(commonText)
  return (id) => ({ message: common.jobQueued(id), link: { label: common.openJob, href: href(["jobs", id]) } })
}

export function EnqueueButton() {
  const text = useText(jobText)
  const common = useText(commonText)
  const order = useText(orderText)
  const queued = useQueuedToast()
  const parse = (json: string): Schema.Json => {
    try {
      // The first finds a slip where it was typed, and the second keeps every digit.
      JSON.parse(json || "{}")
      return parseExact(json || "{}") as Schema.Json
    } catch (error) {
      throw new InvalidInput(text.invalidPayload(error instanceof Error ? error.message : ""))
    }
  }
  const parseIds = (list: string) => {
    if (!/^[\d\s,;#]*$/.test(list)) throw new InvalidInput(order.invalidAfter)
    return list.match(/\d+/g)?.map(Number)
  }
  const enqueue = async (field: (name: string) => string) => {
    const at = field("at") ? new Date(field("at")).toISOString() : undefined
    const body = {
      type: field("type"),
      tenant: field("tenant") || undefined,
      payload: parse(field("payload")),
      at,
      sequence: field("sequence") || undefined,
      after: parseIds(field("after")),
      afterAnyEnd: field("afterAnyEnd") !== "",
      key: field("key") || undefined,
      replace: field("replace") !== "",
      maxWaitSeconds: field("maxWait") ? Number(field("maxWait")) : undefined,
    }
    return queued((await call("POST /jobs", { body })).id)
  }
  return (
    <DialogButton
      route="POST /jobs"
      button={{ label: text.enqueue, icon: Plus, variant: "primary" }}
      title={text.enqueueTitle}
      submitLabel={text.enqueue}
      action={enqueue}
    >
      <Field label={common.type} name="type" required suggestions={useJobTypes()} />
      <div className="row">
        <Field label={text.optionalTenant} name="tenant" />
        <Field label={text.optionalRunAt} name="at" type="datetime-local" />
      </div>
      <label className="field">
        <span>{text.payloadJson}</span>
        <textarea className="input" name="payload" rows={5} placeholder="{}" spellCheck={false} />
      </label>
      <details>
        <summary>{order.more}</summary>
        <div className="stack tight">
          <div className="row">
            <Field label={order.sequenceField} name="sequence" />
            <Field label={order.afterField} name="after" placeholder="12, 15" />
          </div>
          <Checkbox label={order.afterAnyEnd} name="afterAnyEnd" />
          <div className="row">
            <Field label={order.keyField} name="key" />
            <Field label={order.maxWaitField} name="maxWait" type="number" min={0} />
          </div>
          <Checkbox label={order.replace} name="replace" />
        </div>
      </details>
    </DialogButton>
  )
}
