import type { ReactNode } from "react"
import { call } from "../api/client.ts"
import type { Answer, Input, Route } from "../api/routes.ts"
import { useText } from "../i18n/catalog.ts"
import { href, useAddress } from "../lib/address.ts"
import { ActionButton, DialogButton } from "../ui/actions.tsx"
import { remedyText } from "./remedy-text.ts"

type Reason = Answer<"GET /jobs/:id/why">["reasons"][number]

interface FixProps<R extends Route> {
  readonly label: string
  readonly route: R
  readonly input: Input<R>
  /** Where given, it asks first. */
  readonly warning?: string
}

/** A button for one request, shown to those who may make it. */
function Fix<R extends Route>({ label, route, input, warning }: FixProps<R>) {
  const { done } = useText(remedyText)
  const action = () => call(route, input).then(() => ({ message: done }))
  return warning === undefined ? (
    <ActionButton route={route} label={label} action={action} />
  ) : (
    <DialogButton route={route} button={{ label }} title={label} submitLabel={label} action={action}>
      <p>{warning}</p>
    </DialogButton>
  )
}

interface Remedy {
  readonly advice?: string
  readonly controls?: ReactNode
}

/**
 * The server words its remedies for a terminal. This gives the dashboard's own, for what can be done from here. Where
 * the button is among the page's actions already, such as Retry, it only advises.
 */
export function useRemedy({ code, remedy, facts }: Reason): Remedy | undefined {
  const text = useText(remedyText)
  const [section, pageId] = useAddress().segments
  const [name, job] = [String(facts.name), Number(facts.job)]

  const turn = (label: string, name: string, on: boolean) => ({
    controls: <Fix label={label} route="PUT /switches/:name" input={{ params: { name }, body: { on } }} />,
  })
  const resume = (label: string, kind: "type" | "tenant") => ({
    controls: (
      <Fix label={label} route="DELETE /pauses/:kind/:name" input={{ params: { kind, name: String(facts[kind]) } }} />
    ),
  })
  const ofJob = { params: { id: job } }
  const retryJob = !(section === "jobs" && Number(pageId) === job) && (
    <Fix label={text.retryJob(job)} route="POST /jobs/:id/retry" input={ofJob} />
  )
  const openExecution = (id: Reason["facts"][string] | undefined) =>
    id &&
    id !== pageId && (
      <a className="button" href={href(["workflows", id])}>
        {text.openExecution}
      </a>
    )

  const halted = {
    controls: (
      <>
        {retryJob}
        <Fix label={text.goOn} warning={text.goOnWarning(job)} route="POST /jobs/:id/sequence/resume" input={ofJob} />
      </>
    ),
  }
  const remedies: Readonly<Record<string, Remedy>> = {
    master_off: turn(text.masterOn, "master", true),
    maintenance: turn(text.endMaintenance, "maintenance", false),
    switch_off: turn(text.switchOn(name), name, true),
    type_paused: resume(text.resumeType, "type"),
    tenant_paused: resume(text.resumeTenant, "tenant"),
    next_pass: { controls: <Fix label={text.runPass} route="POST /tick" input={{ body: {} }} /> },
    alerts_failing: { advice: text.testAlerts },

    failed: { advice: text.fixAndRetry },
    cancelled: { advice: text.retryAnyway },
    skipped: { advice: text.retryAnyway },
    expired: { advice: text.retryAnyway },
    not_entitled: { advice: text.grantAndRetry },
    after: {},
    after_any_end: {},
    sequence: { advice: text.afterThose },
    sequence_halted: halted,
    sequences_halted: halted,
    parent_failed: { advice: text.withParent, controls: facts.state !== "skipped" && retryJob },

    schedule_paused: {
      controls: (
        <Fix label={text.scheduleOn} route="POST /schedules/:id/resume" input={{ params: { id: Number(facts.id) } }} />
      ),
    },
    job_unfinished: {},
    runs_failing: {},
    source_failing: {
      advice: text.staysUntilRead,
      controls: <Fix label={text.readAgain} route="POST /sources/:name/refresh" input={{ params: { name } }} />,
    },
    source_undeclared: {
      advice: text.startOrForget,
      controls: (
        <Fix
          label={text.forget}
          warning={text.forgetWarning}
          route="DELETE /sources/:name"
          input={{ params: { name } }}
        />
      ),
    },

    awaiting_signal: { controls: openExecution(facts.id) },
    awaiting_children: { controls: openExecution(facts.childId) },
    execution_halted: { advice: text.fixAndGoOn },
    execution_failed: { advice: text.fixAndRetry },
    execution_cancelled: { advice: text.retryAnyway },
  }
  if (!Object.hasOwn(remedies, code)) return undefined
  // The server gives no remedy where the usual one would be refused.
  return remedy === null ? {} : remedies[code]
}
