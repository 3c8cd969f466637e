import { useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href } from "../../lib/address.ts"
import { Card } from "../../ui/layout.tsx"
import { JobTable } from "./job-table.tsx"
import type { JobFilter } from "./bulk-actions.tsx"
import { jobText } from "./text.ts"

/** The last few jobs of a schedule or a tenant, with a link to the rest. */
export function RecentJobs({ filter, hideTenant }: { filter: JobFilter; hideTenant: boolean }) {
  const text = useText(jobText)
  const common = useText(commonText)
  const jobs = useLive("GET /jobs", { query: { ...filter, limit: 6, brief: true } }).data?.items
  if (!jobs?.length) return null
  return (
    <Card
      title={text.recent}
      flush
      aside={
        <a className="link" href={href(["jobs"], filter)}>
          {common.showAll}
        </a>
      }
    >
      <JobTable jobs={jobs} hideTenant={hideTenant} />
    </Card>
  )
}
