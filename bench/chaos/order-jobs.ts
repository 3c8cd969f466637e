// Jobs in sequences and with parents.
import { Job, JobError, type Run } from "cronqueue"
import { Effect, Layer } from "effect"
import { common, type Payload } from "./jobs.ts"

export const orderJobs = {
  inLine: Job.make("in_line", common),
  /** Fails once, and has a priority that would put it first if it were in no sequence. */
  stumbling: Job.make("stumbling", { ...common, priority: 5 }),
  dependant: Job.make("dependant", common),
  /** Needs a parent that fails, so it must be skipped. */
  orphan: Job.make("orphan", common),
}

type Witness = (
  job: Payload,
  run: Run<string>,
  finish: (execution: string) => Effect.Effect<string, JobError>,
) => Effect.Effect<string, JobError>

export const orderHandlers = (witness: Witness) =>
  Layer.mergeAll(
    orderJobs.inLine.toLayer((job, run) => witness(job, run, Effect.succeed)),
    orderJobs.orphan.toLayer((job, run) => witness(job, run, Effect.succeed)),
    orderJobs.stumbling.toLayer((job, run) =>
      witness(job, run, (name) =>
        run.attempt > 1 ? Effect.succeed(name) : Effect.fail(new JobError({ class: "transient", message: "Not yet." })),
      ),
    ),
    orderJobs.dependant.toLayer((job, run) =>
      witness(job, run, (name) =>
        Effect.flatMap(run.after, (parents) =>
          parents.length > 0 && parents.every(({ result }) => typeof result === "string")
            ? Effect.succeed(name)
            : Effect.fail(new JobError({ class: "permanent", message: "A parent's result is missing." })),
        ),
      ),
    ),
  )
