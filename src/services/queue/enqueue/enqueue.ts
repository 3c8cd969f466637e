import { Context, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidJob } from "../../../domain/errors.ts"
import type { Enqueued, InternalRequest } from "../../../domain/job-request.ts"
import { Cronqueue } from "../../cronqueue.ts"
import { CurrentRun } from "../../handler.ts"
import { traceOf } from "../../tracing.ts"
import { addJobs, mayBeRefused } from "./add.ts"
import { addCoalesced } from "./coalesce.ts"
import { prepareJobs } from "./prepare.ts"

/** Enqueues jobs of any mix of types, all or nothing, in the open transaction if there is one. */
export const insertJobs = Effect.fnUntraced(function* (
  requests: ReadonlyArray<InternalRequest>,
): Effect.fn.Return<ReadonlyArray<Enqueued>, InvalidJob | SqlError, Cronqueue> {
  const context = yield* Effect.context<Cronqueue>()
  const engine = Context.get(context, Cronqueue)
  const run = Context.get(context, CurrentRun)
  const parent = run?.returned === false ? run : undefined
  const jobs = yield* prepareJobs(requests, engine.registry, { parent, trace: traceOf(context) })

  // A key, a batch or a parent can make an insert wait or fail, which must not touch other callers.
  const [only] = jobs
  const canShare =
    jobs.length === 1 &&
    parent === undefined &&
    only?.options?.key === undefined &&
    !mayBeRefused(only!) &&
    Context.getOrUndefined(context, engine.sql.transactionService) === undefined
  return yield* canShare ? addCoalesced(only!, engine, context) : addJobs(jobs, parent)
})
