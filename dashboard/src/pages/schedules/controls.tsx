import { Play } from "lucide-react"
import { call } from "../../api/client.ts"
import { useScheduleTitle, useTenantName } from "../../api/names.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href } from "../../lib/address.ts"
import { ActionButton, Toggle } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { useQueuedToast } from "../jobs/enqueue.tsx"
import type { Schedule } from "./slots.tsx"
import { scheduleText } from "./text.ts"

/** Says what is unusual about a schedule, and nothing where all is well. */
export function ScheduleBadges({ schedule: { state, failures, nextAt } }: { schedule: Schedule }) {
  const text = useText(scheduleText)
  return (
    <>
      {state !== "active" && <Badge tone={state === "paused" ? "warn" : "neutral"}>{text.states[state]}</Badge>}
      {state === "active" && nextAt === null && <Badge tone="neutral">{text.ended}</Badge>}
      {failures > 1 && <Badge tone="bad">{text.failing(failures)}</Badge>}
    </>
  )
}

/** Many companies' schedules have one title, so a control's label and its toast name the tenant too. */
function useFullTitle(schedule: Schedule): string {
  const title = useScheduleTitle()(schedule)
  const tenant = useTenantName(schedule.tenant)
  return tenant ? `${title} (${tenant})` : title
}

export function ScheduleToggle({ schedule }: { schedule: Schedule }) {
  const { id, paused } = schedule
  const name = useFullTitle(schedule)
  const text = useText(scheduleText)
  const turn = async (on: boolean) => {
    await call(on ? "POST /schedules/:id/resume" : "POST /schedules/:id/pause", { params: { id } })
    return { message: text.turned(name, on) }
  }
  return <Toggle label={name} on={!paused} action={turn} />
}

export function RunNowButton({ schedule, inRow }: { schedule: Schedule; inRow?: boolean }) {
  const { id } = schedule
  const name = useFullTitle(schedule)
  const text = useText(scheduleText)
  const common = useText(commonText)
  const queued = useQueuedToast()
  const run = async () => {
    const { jobIds } = await call("POST /schedules/:id/run", { params: { id } })
    if (jobIds[0] === undefined) return { message: text.queuedNone, failed: true }
    if (jobIds.length === 1) return queued(jobIds[0])
    return {
      message: text.queuedMany(jobIds.length),
      link: { label: common.showJobs, href: href(["jobs"], { schedule: id }) },
    }
  }
  return inRow ? (
    <ActionButton label={text.runNamed(name)} icon={Play} iconOnly variant="quiet" action={run} />
  ) : (
    <ActionButton label={common.runNow} icon={Play} variant="primary" action={run} />
  )
}
