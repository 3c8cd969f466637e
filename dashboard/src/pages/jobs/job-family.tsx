import type { ReactNode } from "react"
import { useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { href } from "../../lib/address.ts"
import { Card } from "../../ui/layout.tsx"
import { State } from "../../ui/state.tsx"
import { JobLink } from "./job-table.tsx"
import type { Job } from "./states.ts"
import { jobText } from "./text.ts"

/** The job that enqueued this one, and those that it enqueued, as a tree. */
export function JobFamily({ job }: { job: Job }) {
  const text = useText(jobText)
  const parent = useLive(
    "GET /jobs/:id",
    { params: { id: job.parentId ?? 0 } },
    { enabled: job.parentId !== null },
  ).data
  const children = useLive("GET /jobs", { query: { parent: job.id, limit: 10, brief: true } }).data
  if (!parent && !children?.items.length) return null
  const branch = (
    <Member job={job} current>
      {children?.items.map((child) => (
        <Member key={child.id} job={child} />
      ))}
    </Member>
  )
  const showAll = children?.nextCursor && (
    <a className="link" href={href(["jobs"], { parent: job.id })}>
      {text.allChildren}
    </a>
  )
  return (
    <Card title={text.family} aside={showAll}>
      <ul className="family">{parent ? <Member job={parent}>{branch}</Member> : branch}</ul>
    </Card>
  )
}

function Member({ job, current, children }: { job: Job; current?: boolean; children?: ReactNode }) {
  return (
    <li aria-current={current}>
      <div className="row spread">
        <JobLink job={job} />
        <State state={job.state} />
      </div>
      {children && <ul>{children}</ul>}
    </li>
  )
}
