import { Effect } from "effect"
import { Command } from "effect/cli"
import type { JobSequence } from "../../services/operations/views/order.ts"
import { JobsApi } from "../http/api/jobs.ts"
import { idArgument } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { count, print, table } from "./kit/output.ts"

const id = idArgument("The job's id")

export const graph = Command.make(
  "graph",
  { id },
  Effect.fnUntraced(function* (params) {
    const found = yield* (yield* apiClient(JobsApi)).graph({ params })
    yield* print(found, () => [
      table(
        found.jobs.length > 1 ? found.jobs : [],
        {
          id: (job) => job.id,
          type: (job) => job.type,
          state: (job) => job.state,
          after: (job) => job.after.join(", "),
        },
        `Job ${params.id} waits for no job, and none waits for it.`,
      ),
      ...(found.cut ? [`These are the nearest ${found.jobs.length}. The graph goes on beyond them.`] : []),
    ])
  }),
).pipe(Command.withDescription("Show the jobs that a job waits for, and those that wait for it"))

const sequenceText = (jobId: number, { name, place, length, cut, haltedBy, jobs }: JobSequence) => [
  `The sequence "${name}" has ${cut ? "at least " : ""}${count(length, "job")} in line.` +
    (place === null ? "" : ` Job ${jobId} is number ${place}${cut && place === length ? " or later" : ""}.`),
  ...(haltedBy === null ? [] : [`It is halted, because job ${haltedBy} has failed for good.`]),
  ...(jobs.length === 0
    ? []
    : [
        table(
          jobs,
          { place: (job) => job.place, id: (job) => job.id, type: (job) => job.type, state: (job) => job.state },
          "",
        ),
      ]),
]

export const sequence = Command.make(
  "sequence",
  { id },
  Effect.fnUntraced(function* (params) {
    const found = yield* (yield* apiClient(JobsApi)).sequence({ params })
    yield* print(found, () => sequenceText(params.id, found))
  }),
).pipe(Command.withDescription("Show a job's sequence, and its place in it"))

export const resumeSequence = Command.make(
  "resume-sequence",
  { id: idArgument("The id of any job of the sequence") },
  Effect.fnUntraced(function* (params) {
    const found = yield* (yield* apiClient(JobsApi)).resumeSequence({ params })
    yield* print(found, () => `The sequence "${found.name}" goes on, with ${count(found.length, "job")} in line.`)
  }),
).pipe(Command.withDescription("Let a halted sequence go on without the job that failed"))
