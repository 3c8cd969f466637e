import { Effect, Predicate, Record, Struct } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { JobState, type JobSummary } from "../../services/operations/views/jobs.ts"
import { JobsApi } from "../http/api/jobs.ts"
import { inEnglish, jobText, triggerText, whyText } from "./job-text.ts"
import { graph, resumeSequence, sequence } from "./job-order.ts"
import { CommandFailed } from "./kit/errors.ts"
import { idArgument, numberFlag, optional, textArgument, textFlag, toggleFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { count, print, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"

const id = idArgument("The job's id")

const filter = {
  state: optional(Flag.Literals("state", JobState.literals).pipe(Flag.withDescription("Only in this state"))),
  type: optional(textFlag("type", "Only of this type")),
  tenant: optional(textFlag("tenant", "Only of this tenant")),
  batch: optional(numberFlag("batch", "Only the items of this batch")),
  schedule: optional(numberFlag("schedule", "Only those of the schedule with this id")),
  search: optional(textFlag("search", "Only with these words in the payload, key, tenant or error")),
}

const list = Command.make(
  "list",
  { filter, limit: numberFlag("limit", "The most to list; default 50").pipe(Flag.withDefault(50)) },
  Effect.fnUntraced(function* ({ filter, limit }) {
    const api = yield* apiClient(JobsApi)
    const jobs = yield* allPages((page) => api.list({ query: { ...filter, ...page } }), limit)
    const filtered = Object.values(filter).some((value) => value !== undefined)
    yield* print(jobs, () => [
      table(
        jobs,
        {
          id: (job) => job.id,
          type: (job) => job.type,
          tenant: (job) => job.tenant,
          state: (job) => job.state,
          attempts: (job) => job.attempts,
          "run at": (job) => job.runAt,
          ...(jobs.some(({ trigger }) => trigger !== null) && {
            slot: (job: JobSummary) => job.scheduledFor,
            trigger: triggerText,
          }),
          note: (job) => job.error ?? (job.summary && inEnglish(job.summary)),
        },
        filtered ? "No job matches." : "No jobs yet. Add one with: cronqueue enqueue TYPE",
      ),
      ...(jobs.length === limit ? [`These are the newest ${limit}. Raise --limit for more.`] : []),
    ])
  }),
).pipe(Command.withDescription("List unfinished and finished jobs, newest first"))

const countJobs = Command.make(
  "count",
  Struct.omit(filter, ["state"]),
  Effect.fnUntraced(function* (query) {
    const found = yield* (yield* apiClient(JobsApi)).count({ query })
    yield* print(found, () =>
      table(JobState.literals, {
        state: (state) => state,
        jobs: (state) => found.counts[state],
        "": (state) => (found.atLeast.includes(state) ? "or more" : " "),
      }),
    )
  }),
).pipe(Command.withDescription("Count the jobs that match, by state"))

const show = Command.make(
  "show",
  { id },
  Effect.fnUntraced(function* (params) {
    const job = yield* (yield* apiClient(JobsApi)).get({ params })
    yield* print(job, () => jobText(job))
  }),
).pipe(Command.withDescription("Show a job with its attempts, logs and result"))

const selection = {
  id: id.pipe(Argument.withDefault(undefined)),
  all: toggleFlag("all", "In place of an id: every job that matches the other flags"),
  filter,
}
type Selection = Command.Command.Config.Infer<typeof selection>

const change = Effect.fnUntraced(function* (verb: "retry" | "cancel", done: string, { id, all, filter }: Selection) {
  const filtered = Object.values(filter).some((value) => value !== undefined)
  if (id === undefined ? !all : all || filtered) {
    return yield* new CommandFailed({ message: `Give either a job's id, or --all with flags such as --type.` })
  }
  const api = yield* apiClient(JobsApi)
  if (id === undefined) {
    const result = yield* api[`${verb}Many`]({
      payload: { filter: Record.filter(filter, Predicate.isNotUndefined) },
    })
    return yield* print(result, () => `${done} ${count(result.changed, "job")}.`)
  }
  const job = yield* api[verb]({ params: { id } })
  yield* print(job, () => (job.cancelRequested ? `Job ${id} is running, and is being stopped.` : `${done} job ${id}.`))
})

const retry = Command.make("retry", selection, (chosen) => change("retry", "Requeued", chosen)).pipe(
  Command.withDescription("Run a job again. With --all and no --state: the failed ones"),
)

const cancelByKey = Effect.fnUntraced(function* (key: string, { id, all, filter }: Selection) {
  const { type, tenant, ...others } = filter
  if (type === undefined || all || [id, ...Object.values(others)].some(Predicate.isNotUndefined)) {
    return yield* new CommandFailed({
      message: "Give --key with --type and, if the job has one, --tenant. Nothing else.",
    })
  }
  const result = yield* (yield* apiClient(JobsApi)).cancelByKey({ payload: { type, key, tenant } })
  yield* print(result, () =>
    result.id === null ? "No unfinished job has this type, tenant and key." : `Cancelled job ${result.id}.`,
  )
})

const cancel = Command.make(
  "cancel",
  { ...selection, key: optional(textFlag("key", "In place of an id: the job with this key, --type and --tenant")) },
  ({ key, ...chosen }) => (key === undefined ? change("cancel", "Cancelled", chosen) : cancelByKey(key, chosen)),
).pipe(Command.withDescription("Cancel an unfinished job. One that is running is interrupted"))

export const jobs = Command.make("jobs").pipe(
  Command.withSubcommands([list, countJobs, show, retry, cancel, graph, sequence, resumeSequence]),
)

export const why = Command.make(
  "why",
  { subject: textArgument("id", "A job's or an execution's id, or a schedule's name") },
  Effect.fnUntraced(function* ({ subject }) {
    if (/^[\da-f]{32}$/.test(subject))
      return yield* (yield* Effect.promise(() => import("./workflows.ts"))).whyExecution(subject)
    if (!/^\d{1,15}$/.test(subject))
      return yield* (yield* Effect.promise(() => import("./schedules.ts"))).whySchedule(subject)
    const answer = yield* (yield* apiClient(JobsApi)).why({ params: { id: Number(subject) } })
    yield* print(answer, () => whyText(`Job ${subject}`, answer))
  }),
)
