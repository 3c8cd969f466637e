import type { Answer } from "../../api/routes.ts"
import { Meter } from "../../charts/meter.tsx"
import { labelOf, useLocalize, useText } from "../../i18n/catalog.ts"
import { millisBetween, useFormat } from "../../i18n/format.ts"
import { Code, Log } from "../../ui/code.tsx"
import { State, toneOf } from "../../ui/state.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { Event } from "../../ui/timeline.tsx"
import { jobText } from "./text.ts"

export type JobDetail = Answer<"GET /jobs/:id">
type Run = JobDetail["runs"][number]

/** A job's life, from being enqueued through each attempt to what comes next. */
export function JobTimeline({ job }: { job: JobDetail }) {
  const text = useText(jobText)
  return (
    <ol className="timeline">
      <Event tone="neutral" title={text.enqueued} at={job.createdAt} />
      {job.runs.map((run) => (
        <EndedRun key={run.run} run={run} />
      ))}
      {job.state === "running" && <CurrentRun job={job} />}
      {(job.state === "scheduled" || job.state === "ready") && (
        <Event tone={toneOf(job.state)} title={text.due} at={job.runAt} beside={<RelativeTime at={job.runAt} />} />
      )}
    </ol>
  )
}

const uncounted = ["snoozed", "deferred", "interrupted", "lost"]

function EndedRun({ run }: { run: Run }) {
  const text = useText(jobText)
  const format = useFormat()
  const localize = useLocalize()
  const { startedAt, error } = run
  const figures = [
    startedAt && text.waited(format.duration(millisBetween(run.runAt, startedAt))),
    startedAt && text.ran(format.duration(millisBetween(startedAt, run.finishedAt))),
    run.workerId !== null && text.onWorker(run.workerId),
  ]
  return (
    <Event
      tone={toneOf(run.outcome)}
      title={
        !startedAt ? text.notStarted : uncounted.includes(run.outcome) ? text.uncounted : text.attempt(run.attempt)
      }
      at={startedAt ?? run.finishedAt}
      beside={<State state={run.outcome} />}
    >
      {startedAt && <p className="muted small">{figures.filter(Boolean).join(" · ")}</p>}
      {error && (
        <p>
          <span className="toned">{localize(error.localized ?? error.message)}</span>{" "}
          <span className="muted small">
            <code>{error.tag}</code>
            {error.class && ` · ${labelOf(text.errorClasses, error.class)}`}
          </span>
        </p>
      )}
      {run.reason && <p>{localize(run.localizedReason ?? run.reason)}</p>}
      {error?.cause && (
        <details>
          <summary>{text.cause}</summary>
          <Code>{error.cause}</Code>
        </details>
      )}
      <Log lines={run.logs} />
    </Event>
  )
}

function CurrentRun({ job }: { job: JobDetail }) {
  const text = useText(jobText)
  const format = useFormat()
  const { progress } = job
  return (
    <Event
      tone="busy"
      title={text.attempt(job.attempts)}
      at={job.startedAt ?? job.runAt}
      beside={<State state={job.cancelRequested ? "cancelling" : "running"} />}
    >
      {progress?.total !== undefined && (
        <Meter label={text.progress} total={progress.total} parts={[["busy", progress.done]]} />
      )}
      {progress && (
        <p className="muted">
          {[progress.done, progress.total]
            .flatMap((count) => (count === undefined ? [] : format.number(count)))
            .join(" / ")}{" "}
          {progress.message}
        </p>
      )}
      <Log lines={job.logs} />
    </Event>
  )
}
