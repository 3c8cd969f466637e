import { Effect } from "effect"
import { Argument, Command } from "effect/cli"
import { JobsApi, type NewJob } from "../http/api/jobs.ts"
import { fileFlag, jobFlags, jobOfFlags, readJobs } from "./job-input.ts"
import { CommandFailed } from "./kit/errors.ts"
import { withList } from "./kit/exact-client.ts"
import { textArgument } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { count, print } from "./kit/output.ts"

const enqueueOne = Effect.fnUntraced(function* (job: NewJob) {
  const result = yield* (yield* apiClient(JobsApi)).enqueue({ payload: job })
  yield* print(result, () => {
    if (!result.duplicate) return `Enqueued job ${result.id}.`
    return `Job ${result.id} has this key and is unfinished, so ${job.replace ? "it was replaced" : "nothing was added"}.`
  })
})

const enqueueFile = Effect.fnUntraced(function* (path: string, defaults: Partial<NewJob>) {
  const { jobs, byLine } = yield* readJobs(path, defaults)
  const api = yield* apiClient(JobsApi, withList("jobs", jobs))
  const results = (yield* Effect.mapError(api.enqueueMany({ payload: { jobs: [] } }), byLine)).jobs
  const duplicates = results.filter(({ duplicate }) => duplicate).length
  yield* print({ ids: results.map(({ id }) => id), duplicates }, () => [
    `Enqueued ${count(results.length - duplicates, "job")}.`,
    ...(duplicates === 0 ? [] : [`${count(duplicates, "line")} had the key of an unfinished job.`]),
  ])
})

export const enqueue = Command.make(
  "enqueue",
  {
    type: textArgument("type", "The job type. A line of --file may name its own").pipe(Argument.withDefault(undefined)),
    file: fileFlag,
    ...jobFlags,
  },
  Effect.fnUntraced(function* ({ type, file, ...flags }) {
    const job = yield* jobOfFlags(flags)
    if (file !== undefined) return yield* enqueueFile(file, { ...job, type })
    if (type === undefined) return yield* new CommandFailed({ message: "Name the job type: cronqueue enqueue TYPE" })
    yield* enqueueOne({ ...job, type })
  }),
).pipe(
  Command.withDescription(
    "Add a job, or a file of jobs: all or nothing. With --file, flags fill in what a line leaves out.",
  ),
  Command.withExamples([
    { command: `cronqueue enqueue backup --payload '{"full": true}' --in 2h`, description: "One job, later" },
    { command: "cronqueue enqueue remind --file reminders.jsonl", description: "One job for each line" },
  ]),
)
