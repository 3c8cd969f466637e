import { call } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import type { Item } from "../../../api/routes.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { millisBetween, useFormat } from "../../../i18n/format.ts"
import { href, useAddress } from "../../../lib/address.ts"
import { ActionButton } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { Json, Log } from "../../../ui/code.tsx"
import { NotFound } from "../../../ui/empty.tsx"
import { Card, Facts, Notice, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { State, toneOf } from "../../../ui/state.tsx"
import { Moment, RelativeTime } from "../../../ui/time.tsx"
import { Event } from "../../../ui/timeline.tsx"
import { scheduleText } from "../../../pages/schedules/text.ts"
import { JobControls, type Plugin, type PluginJob } from "./job-controls.tsx"
import { pluginsTitle, pluginText } from "./text.ts"

/** The runs of the job that the address's `job` names, in the plugin `id`. */
export function PluginJobPage({ id }: { id: string }) {
  const jobId = useAddress().query.job
  return (
    <Loaded query={useLive("GET /plugins", {})}>
      {(plugins) => {
        const plugin = plugins.find((candidate) => candidate.id === id)
        const job = plugin?.jobs.find((candidate) => candidate.id === jobId)
        return plugin && job ? <JobRuns key={job.id} plugin={plugin} job={job} /> : <NotFound />
      }}
    </Loaded>
  )
}

function JobRuns({ plugin, job }: { plugin: Plugin; job: PluginJob }) {
  const text = useText(pluginText)
  const common = useText(commonText)
  const schedules = useText(scheduleText)
  const format = useFormat()
  const localize = useLocalize()
  const runs = useLive("GET /plugins/:plugin/jobs/:job/runs", {
    params: { plugin: plugin.id, job: job.id },
    query: { limit: 30 },
  })
  return (
    <Page
      title={job.id}
      badge={!(plugin.active && job.enabled) && <Badge tone="warn">{common.off}</Badge>}
      subtitle={localize(job.description)}
      back={{ label: useText(pluginsTitle), href: href(["plugins"]) }}
      actions={<JobControls plugin={plugin} job={job} />}
    >
      {!plugin.active && <PluginIsOff plugin={plugin} />}
      <div className="with-aside">
        <Card title={text.runs}>
          <Loaded query={runs}>
            {(items) =>
              items.length === 0 ? (
                <p className="muted">{text.noRuns}</p>
              ) : (
                <ol className="timeline">
                  {items.map((run, index) => (
                    <Run key={`${run.id} ${run.scheduledFor}`} run={run} latest={index === 0} />
                  ))}
                </ol>
              )
            }
          </Loaded>
        </Card>
        <Card title={common.details}>
          <Facts
            facts={[
              [text.plugin, `${localize(plugin.name)} ${plugin.version}`],
              [schedules.timing, localize(job.words)],
              [schedules.expression, <code key="cron">{job.cron}</code>],
              [schedules.zone, job.zone],
              [common.nextRun, plugin.active && job.enabled && job.nextAt && <RelativeTime at={job.nextAt} />],
              [schedules.catchUp, schedules.catchUps[job.catchUp]],
              [text.timeout, format.duration(job.timeoutSeconds * 1000)],
              [text.permissions, plugin.permissions.join(", ")],
              [
                schedules.schedule,
                job.scheduleId && (
                  <a className="link" href={href(["schedules", job.scheduleId])}>
                    #{job.scheduleId}
                  </a>
                ),
              ],
            ]}
          />
        </Card>
      </div>
    </Page>
  )
}

function PluginIsOff({ plugin }: { plugin: Plugin }) {
  const text = useText(pluginText)
  const { turned } = useText(scheduleText)
  const name = useLocalize()(plugin.name) || plugin.id
  const turnOn = async () => {
    await call("POST /plugins/:plugin/enable", { params: { plugin: plugin.id } })
    return { message: turned(name, true) }
  }
  return (
    <Notice tone="warn" title={text.isOff(name)}>
      <div className="row remedy">
        <ActionButton label={text.turnOn} action={turnOn} />
      </div>
    </Notice>
  )
}

function Run({ run, latest }: { run: Item<"GET /plugins/:plugin/jobs/:job/runs">; latest: boolean }) {
  const text = useText(pluginText)
  const common = useText(commonText)
  const format = useFormat()
  const { id, status, startedAt, finishedAt, logs, data } = run
  const hasData = data !== null && data !== undefined
  const beside = (
    <>
      <State state={status} />
      <span className="muted small">
        {[
          run.trigger === "manual" && text.manual,
          startedAt && finishedAt && format.duration(millisBetween(startedAt, finishedAt)),
        ]
          .filter(Boolean)
          .join(" · ")}
      </span>
      {id && (
        <a className="link small push" href={href(["jobs", id])}>
          {common.job(id)}
        </a>
      )}
    </>
  )
  return (
    <Event tone={toneOf(status)} title={<Moment at={startedAt ?? run.scheduledFor} />} beside={beside}>
      {run.summary && <p>{run.summary}</p>}
      {run.error && <p className="toned">{run.error}</p>}
      {run.truncated && <p className="muted">{text.dataDropped}</p>}
      {(logs.length > 0 || hasData) && (
        <details open={latest}>
          <summary>{[logs.length > 0 && common.log, hasData && common.result].filter(Boolean).join(" · ")}</summary>
          <div className="stack tight">
            <Log lines={logs} />
            {hasData && <Json value={data} />}
          </div>
        </details>
      )}
    </Event>
  )
}
