import { outage, slowly, useLive } from "../../api/live.ts"
import type { Answer } from "../../api/routes.ts"
import { useLocalize, useText } from "../../i18n/catalog.ts"
import { href } from "../../lib/address.ts"
import { useStore } from "../../lib/store.ts"
import { type Reason, Reasons } from "../../reasons/reasons.tsx"
import { sectionText } from "../../shell/text.ts"
import { useStandstill } from "../../shell/warnings.tsx"
import { Badge } from "../../ui/badge.tsx"
import { Code } from "../../ui/code.tsx"
import { Card, Notice, Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { StateCounts } from "../jobs/state-counts.tsx"
import { AlertChannels } from "./alerts.tsx"
import { TenantBacklog, TypeBacklog } from "./backlog.tsx"
import { ChartControls, Charts } from "./charts.tsx"
import { Breakers, Switches, Workers } from "./machinery.tsx"
import { overviewText } from "./text.ts"

type Status = Answer<"GET /status">

export function OverviewPage() {
  const text = useText(overviewText)
  const overview = useLive("GET /overview", {}, { everyMs: 3000 })
  const status = useLive("GET /status", { query: { brief: true } }, slowly).data
  const standstill = useStandstill()
  const isAway = useStore(outage) !== undefined
  return (
    <Page
      title={useText(sectionText).overview}
      badge={status?.ok && standstill?.length === 0 && !isAway && <Badge tone="good">{text.healthy}</Badge>}
      subtitle={
        status?.heartbeatAt && (
          <>
            {text.heartbeat} <RelativeTime at={status.heartbeatAt} />
          </>
        )
      }
      actions={<ChartControls />}
    >
      {status && <Health status={status} saidAbove={standstill ?? []} />}
      <StateCounts totals={overview.data} linkTo={(state) => href(["jobs"], { state })} />
      <Charts />
      <Loaded query={overview}>
        {({ types, tenants, workers, breakers, switches }) => (
          <div className="with-aside">
            <div className="stack">
              <TypeBacklog types={types} />
              <TenantBacklog tenants={tenants} />
              {status && <Reports sections={status.sections} />}
            </div>
            <div className="stack">
              <Workers workers={workers} crontab={status?.crontab} />
              <Breakers breakers={breakers} />
              <Switches switches={switches} />
              <AlertChannels />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  )
}

function Health({ status, saidAbove }: { status: Status; saidAbove: readonly Reason[] }) {
  const text = useText(overviewText)
  const isNew = ({ code }: Reason) => !saidAbove.some((said) => said.code === code)
  const [problems, warnings] = [status.problems.filter(isNew), status.warnings.filter(isNew)]
  return (
    <>
      {problems.length > 0 && (
        <Notice tone="bad" title={text.problems(problems.length)}>
          <Reasons reasons={problems} />
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn" title={text.warnings(warnings.length)}>
          <Reasons reasons={warnings} />
        </Notice>
      )}
    </>
  )
}

/** What packs and the host add to status, in their own words. */
function Reports({ sections }: { sections: Status["sections"] }) {
  const text = useText(overviewText)
  const localize = useLocalize()
  const reports = sections.filter(({ lines }) => lines.length > 0)
  return (
    reports.length > 0 && (
      <Card title={text.reports}>
        <div className="stack tight">
          {reports.map(({ name, title, lines }) => (
            <details key={name}>
              <summary>{localize(title)}</summary>
              <Code>{lines.join("\n")}</Code>
            </details>
          ))}
        </div>
      </Card>
    )
  )
}
