import { RefreshCw } from "lucide-react"
import { call } from "../../../api/client.ts"
import type { Item } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { DAY } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { DialogButton } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { Field } from "../../../ui/inputs.tsx"
import { RelativeTime } from "../../../ui/time.tsx"
import { companyText } from "./text.ts"

export type Company = Item<"GET /companies">

export const syncTones = {
  refused: "bad",
  failing: "bad",
  behind: "warn",
  stopped: "warn",
  noCredentials: "warn",
  waiting: "accent",
  current: "good",
  off: "neutral",
  inactive: "neutral",
} as const

export function SyncState({ company: { state } }: { company: Company }) {
  return <Badge tone={syncTones[state]}>{useText(companyText).syncStates[state]}</Badge>
}

/** When its next sync is, unless something keeps that from happening. */
export function NextSync({ company: { state, nextSyncAt } }: { company: Company }) {
  return nextSyncAt && state !== "stopped" && <RelativeTime at={nextSyncAt} />
}

// NAV's days are Budapest's. Swedish dates are written as a date field wants them.
export const dayOf = (at: number) => new Date(at).toLocaleDateString("sv", { timeZone: "Europe/Budapest" })

/** A manual sync of one company, of a group or of all. */
export function SyncButton({ company, group }: { company?: string; group?: string | undefined }) {
  const text = useText(companyText)
  const common = useText(commonText)
  const label = company ? text.syncNow : group ? text.syncGroup : text.syncAll
  const sync = async (field: (name: string) => string) => {
    const { companies, jobIds, batchId, batchIds } = await call("POST /nav/sync", {
      body: { company, group, from: field("from"), to: field("to") },
    })
    const link = batchId
      ? { label: common.openBatch, href: href(["batches", batchId]) }
      : batchIds
        ? { label: common.showAll, href: href(["batches"]) }
        : jobIds.length === 1
          ? { label: common.openJob, href: href(["jobs", ...jobIds]) }
          : { label: common.showJobs, href: href(["jobs"], { tenant: company }) }
    return { message: text.syncStarted(companies), link }
  }
  const today = dayOf(Date.now())
  return (
    <DialogButton
      button={{ label, icon: RefreshCw, variant: company ? "primary" : undefined }}
      title={label}
      submitLabel={text.syncNow}
      action={sync}
    >
      <p className="muted">{text.syncHint}</p>
      <div className="row">
        <Field
          label={common.from}
          name="from"
          type="date"
          required
          max={today}
          defaultValue={dayOf(Date.now() - DAY)}
        />
        <Field label={common.to} name="to" type="date" required max={today} defaultValue={today} />
      </div>
    </DialogButton>
  )
}
