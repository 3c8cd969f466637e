import { Ban, Plus, RotateCw, Send } from "lucide-react"
import { parseExact } from "../../../../src/domain/json/exact.ts"
import { call } from "../../api/client.ts"
import { rarely, useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href } from "../../lib/address.ts"
import { DialogButton, InvalidInput } from "../../ui/actions.tsx"
import { Checkbox, Field } from "../../ui/inputs.tsx"
import { jobText } from "../jobs/text.ts"
import type { Execution } from "./execution.tsx"
import { workflowText } from "./text.ts"

export const useWorkflowTypes = () => useLive("GET /workflow-types", {}, rarely).data ?? []

function useJsonReader(): (json: string) => unknown {
  const text = useText(workflowText)
  return (json) => {
    if (json === "") return undefined
    try {
      // The first finds a slip where it was typed. The second keeps every digit, so a number is never silently rounded.
      JSON.parse(json)
      return parseExact(json)
    } catch (error) {
      throw new InvalidInput(text.notJson(error instanceof Error ? error.message : ""))
    }
  }
}

function JsonField({ label, name }: { label: string; name: string }) {
  return (
    <label className="field">
      <span>{label}</span>
      <textarea className="input" name={name} rows={5} spellCheck={false} />
    </label>
  )
}

export function StartButton() {
  const text = useText(workflowText)
  const { optionalTenant, payloadJson } = useText(jobText)
  const readJson = useJsonReader()
  const start = async (field: (name: string) => string) => {
    const body = {
      workflow: field("workflow"),
      tenant: field("tenant") || undefined,
      payload: readJson(field("payload")),
    }
    const { id, duplicate } = await call("POST /workflows", { body })
    const link = { label: text.openExecution, href: href(["workflows", id]) }
    return { message: duplicate ? text.alreadyStarted : text.started, link }
  }
  return (
    <DialogButton
      route="POST /workflows"
      button={{ label: text.start, icon: Plus, variant: "primary" }}
      title={text.startTitle}
      submitLabel={text.start}
      action={start}
    >
      <Field label={text.workflow} name="workflow" required suggestions={useWorkflowTypes().map(({ name }) => name)} />
      <Field label={optionalTenant} name="tenant" />
      <JsonField label={payloadJson} name="payload" />
    </DialogButton>
  )
}

function SignalButton({ execution: { id, workflow, steps } }: { execution: Execution }) {
  const text = useText(workflowText)
  const readJson = useJsonReader()
  const declared = useWorkflowTypes().find(({ name }) => name === workflow)?.signals ?? []
  const awaited = steps.flatMap(({ kind, state, name }) => (kind === "signal" && state === "waiting" ? name : []))
  const send = async (field: (name: string) => string) => {
    const body = { name: field("name"), value: readJson(field("value")) }
    const { outcome } = await call("POST /workflows/:id/signal", { params: { id }, body })
    return { message: text.signalled[outcome] }
  }
  return (
    <DialogButton
      button={{ label: text.signal, icon: Send, ...(awaited.length > 0 && { variant: "primary" }) }}
      title={text.signal}
      submitLabel={text.signal}
      action={send}
    >
      <Field
        label={useText(commonText).name}
        name="name"
        required
        defaultValue={awaited[0]}
        suggestions={[...new Set([...awaited, ...declared])]}
      />
      <JsonField label={text.signalValue} name="value" />
    </DialogButton>
  )
}

export function ExecutionActions({ execution }: { execution: Execution }) {
  const text = useText(workflowText)
  const { id, state, halted, finishedAt } = execution
  const retry = async (field: (name: string) => string) => {
    await call("POST /workflows/:id/retry", { params: { id }, query: { acceptChanges: field("acceptChanges") !== "" } })
    return { message: text.retried }
  }
  const cancel = async (field: (name: string) => string) => {
    await call("POST /workflows/:id/cancel", { params: { id }, query: { compensate: field("noCompensation") === "" } })
    return { message: text.cancelled }
  }
  return (
    <>
      {(state === "failed" || state === "cancelled") && (
        <DialogButton
          button={{ label: text.retry, icon: RotateCw, variant: "primary" }}
          title={text.retry}
          submitLabel={text.retry}
          action={retry}
        >
          <p>{text.retryWarning}</p>
          {halted && <Checkbox label={text.acceptChanges} name="acceptChanges" />}
        </DialogButton>
      )}
      {finishedAt === null && <SignalButton execution={execution} />}
      {finishedAt === null && (
        <DialogButton
          button={{ label: text.cancel, icon: Ban }}
          title={text.cancel}
          submitLabel={text.cancel}
          action={cancel}
        >
          <p>{text.cancelWarning}</p>
          <Checkbox label={text.noCompensation} name="noCompensation" />
        </DialogButton>
      )}
    </>
  )
}
