import { Puzzle } from "lucide-react"
import { call } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { href } from "../../../lib/address.ts"
import { Toggle } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { Empty } from "../../../ui/empty.tsx"
import { Card, Page, TwoLines } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { State } from "../../../ui/state.tsx"
import { Table } from "../../../ui/table.tsx"
import { RelativeTime } from "../../../ui/time.tsx"
import { scheduleText } from "../../../pages/schedules/text.ts"
import { TimingWords } from "../../../pages/schedules/timing-words.tsx"
import { JobControls, type Plugin } from "./job-controls.tsx"
import { pluginsTitle, pluginText } from "./text.ts"

export function PluginsPage() {
  const text = useText(pluginText)
  return (
    <Page title={useText(pluginsTitle)} subtitle={text.subtitle}>
      <Loaded query={useLive("GET /plugins", {})}>
        {(plugins) =>
          plugins.length > 0 ? (
            plugins.map((plugin) => <PluginCard key={plugin.id} plugin={plugin} />)
          ) : (
            <Card flush>
              <Empty icon={Puzzle} title={text.empty} hint={text.emptyHint} example="cronqueue plugins install PATH" />
            </Card>
          )
        }
      </Loaded>
    </Page>
  )
}

function PluginCard({ plugin }: { plugin: Plugin }) {
  const text = useText(pluginText)
  const schedules = useText(scheduleText)
  const localize = useLocalize()
  const name = localize(plugin.name) || plugin.id
  const turn = async (on: boolean) => {
    await call(`POST /plugins/:plugin/${on ? "enable" : "disable"}`, { params: { plugin: plugin.id } })
    return { message: schedules.turned(name, on) }
  }
  const aside = (
    <div className="row">
      {!plugin.active && <Badge tone="warn">{text.inactive}</Badge>}
      <span className="muted small">
        {plugin.id} {plugin.version}
      </span>
      <Toggle route="POST /plugins/:plugin/enable" label={name} on={plugin.active} action={turn} />
    </div>
  )
  return (
    <Card title={name} aside={aside} flush>
      <p className="card-body muted headline">
        {localize(plugin.description)} {plugin.jobs.length === 0 && text.noJobs}
      </p>
      {plugin.jobs.length > 0 && <PluginJobs plugin={plugin} label={name} />}
    </Card>
  )
}

function PluginJobs({ plugin, label }: { plugin: Plugin; label: string }) {
  const text = useText(pluginText)
  const common = useText(commonText)
  const localize = useLocalize()
  return (
    <Table
      label={label}
      rows={plugin.jobs}
      rowKey={({ id }) => id}
      columns={[
        {
          name: text.job,
          kind: "main",
          cell: ({ id, description }) => (
            <TwoLines below={localize(description)}>
              <a href={href(["plugins", plugin.id], { job: id })}>
                <strong>{id}</strong>
              </a>
            </TwoLines>
          ),
        },
        {
          name: useText(scheduleText).timing,
          kind: "text",
          unlabelled: true,
          cell: ({ words, zone }) => <TimingWords words={words} zone={zone} />,
        },
        {
          name: common.lastRun,
          cell: ({ lastStatus, lastRunAt }) =>
            lastStatus && (
              <>
                <State state={lastStatus} /> {lastRunAt && <RelativeTime at={lastRunAt} />}
              </>
            ),
        },
        {
          name: common.nextRun,
          cell: ({ enabled, nextAt }) => plugin.active && enabled && nextAt && <RelativeTime at={nextAt} />,
        },
        { name: common.actions, kind: "action", cell: (job) => <JobControls plugin={plugin} job={job} inRow /> },
      ]}
    />
  )
}
