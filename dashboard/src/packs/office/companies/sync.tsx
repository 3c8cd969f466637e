import { RefreshCw } from "lucide-react"
import { call } from "../../../api/client.ts"
import type { Item } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { DAY, millisBetween, MINUTE } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { useNow } from "../../../lib/clock.ts"
import { DialogButton } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { Field } from "../../../ui/inputs.tsx"
import { companyText } from "./text.ts"

export type Company = Item<"GET /companies">

/** What keeps a company from being synced on a schedule at all. */
export const obstacleOf = ({ active, hasCredentials, digest }: Company) =>
  !active ? "inactive" : !hasCredentials ? "noCredentials" : !digest ? "off" : undefined

function syncStateOf(company: Company, now: number) {
  const { syncError, syncedTo, intervalMinutes } = company
  if (syncError) return obstacleOf(company) ?? "failing"
  if (!syncedTo) return obstacleOf(company) ?? "waiting"
  // One slow or retried run is routine. Three intervals without a success is not.
  return obstacleOf(company) ?? (millisBetween(syncedTo, now) > 3 * intervalMinutes * MINUTE ? "behind" : "current")
}

const tones = {
  inactive: "neutral",
  noCredentials: "warn",
  off: "neutral",
  failing: "bad",
  waiting: "accent",
  behind: "warn",
  current: "good",
} as const

export function SyncState({ company }: { company: Company }) {
  const state = syncStateOf(company, useNow())
  return <Badge tone={tones[state]}>{useText(companyText).syncStates[state]}</Badge>
}

// NAV's days are Budapest's. Swedish dates are written as a date field wants them.
const dayOf = (at: number) => new Date(at).toLocaleDateString("sv", { timeZone: "Europe/Budapest" })

/** A manual sync of one company or, without one, of all. */
export function SyncButton({ company }: { company?: string }) {
  const text = useText(companyText)
  const common = useText(commonText)
  const label = company ? text.syncNow : text.syncAll
  const sync = async (field: (name: string) => string) => {
    const { companies, jobIds, batchId } = await call("POST /nav/sync", {
      body: { company, from: field("from"), to: field("to") },
    })
    const link = batchId
      ? { label: common.openBatch, href: href(["batches", batchId]) }
      : jobIds.length === 1
        ? { label: common.openJob, href: href(["jobs", ...jobIds]) }
        : { label: common.showJobs, href: href(["jobs"], { tenant: company }) }
    return { message: text.syncStarted(companies), link }
  }
  const today = dayOf(Date.now())
  return (
    <DialogButton
      button={{ label, icon: RefreshCw, variant: "primary" }}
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
