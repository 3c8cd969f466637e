import { Play } from "lucide-react"
import { call } from "../../../api/client.ts"
import type { Item } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { ActionButton, Toggle } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { useQueuedToast } from "../../../pages/jobs/enqueue.tsx"
import { scheduleText } from "../../../pages/schedules/text.ts"

export type Plugin = Item<"GET /plugins">
export type PluginJob = Plugin["jobs"][number]

export function JobControls({ plugin, job, inRow }: { plugin: Plugin; job: PluginJob; inRow?: boolean }) {
  const text = useText(scheduleText)
  const common = useText(commonText)
  const queued = useQueuedToast()
  const params = { plugin: plugin.id, job: job.id }
  const run = async () => queued((await call("POST /plugins/:plugin/jobs/:job/run", { params })).id)
  const turn = async (on: boolean) => {
    await call(`POST /plugins/:plugin/jobs/:job/${on ? "enable" : "disable"}`, { params })
    return { message: text.turned(job.id, on) }
  }
  // The job keeps its own choice while its plugin is off, but a switch that is on would say that it runs.
  if (!plugin.active) return inRow && <Badge>{common.off}</Badge>
  return (
    <div className="row">
      <ActionButton
        label={inRow ? text.runNamed(job.id) : common.runNow}
        icon={Play}
        iconOnly={inRow}
        variant={inRow ? "quiet" : "primary"}
        action={run}
      />
      <Toggle label={job.id} on={job.enabled} action={turn} />
    </div>
  )
}
