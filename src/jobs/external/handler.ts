import { Duration, Effect, FileSystem, Predicate, Result, Schedule } from "effect"
import { join } from "node:path"
import { outlineJson, parseExact, stringifyExact } from "../../cli.ts"
import { Job, JobError, Jobs, messageOf, type Run } from "../../index.ts"
import { type Program, runProgram } from "./command.ts"
import type { HandlerConfig } from "./config/schema.ts"
import type { Target } from "./target.ts"
import { type Address, addressName, callAddress } from "./webhook.ts"

// Well past what history keeps of a result, which the engine cuts and marks as cut.
const maxResultBytes = 2 ** 20

const parseResult = (text: string) =>
  Result.isFailure(outlineJson(Buffer.from(text)))
    ? undefined
    : parseExact(text, { isExact: (key) => key === "data", tooLong: "quote" })

/** Reports `{ summary, found, data }` and gives the data. The work is done by now, so a bad result only gets a warning. */
const takeResult = (text: string, run: Run, complain: boolean): unknown => {
  const result: unknown = Result.getOrUndefined(Result.try(() => parseResult(text)))
  if (!Predicate.isObject(result)) {
    if (complain && text.trim() !== "") run.log("The result was ignored: it is not a JSON object.", "warn")
    return undefined
  }
  const { summary, found, data } = result
  const count = typeof found === "string" && found.trim() !== "" ? Number(found) : found
  if (typeof summary === "string") run.report({ summary })
  else if (Predicate.isNotNullish(summary)) run.log(`The result's "summary" was ignored: it is not text.`, "warn")
  if (typeof count === "number" && Number.isSafeInteger(count) && count >= 0) run.report({ found: count })
  else if (Predicate.isNotNullish(found)) run.log(`The result's "found" was ignored: it is not a count.`, "warn")
  return data
}

const runCommand = Effect.fnUntraced(function* (program: Program, payload: unknown, run: Run) {
  const files = yield* FileSystem.FileSystem
  const folder = yield* Effect.orDie(files.makeTempDirectoryScoped({ prefix: "cronqueue-" }))
  const resultFile = join(folder, "result.json")
  // A file, since the results of many jobs would not fit in the environment.
  const afterFile = join(folder, "after.json")
  const after = yield* run.after
  if (after.length > 0) yield* Effect.orDie(files.writeFileString(afterFile, stringifyExact(after)))
  const env = {
    ...program.env,
    CRONQUEUE_JOB_ID: String(run.id),
    CRONQUEUE_JOB_TYPE: run.type,
    CRONQUEUE_ATTEMPT: String(run.attempt),
    CRONQUEUE_TENANT: run.tenant ?? "",
    CRONQUEUE_SCHEDULED_FOR: run.scheduledFor.toISOString(),
    CRONQUEUE_WINDOW_FROM: run.window?.from?.toISOString() ?? "",
    CRONQUEUE_WINDOW_TO: run.window?.to.toISOString() ?? "",
    CRONQUEUE_AFTER: after.length > 0 ? afterFile : "",
    CRONQUEUE_FINISHED_BATCH: run.finishedBatch === null ? "" : JSON.stringify(run.finishedBatch),
    CRONQUEUE_RESULT: resultFile,
  }
  yield* runProgram({ ...program, env }, `${stringifyExact(payload)}\n`, (line, level) => run.log(line, level))
  const written = yield* Effect.option(files.stat(resultFile))
  if (written._tag === "None") return undefined
  if (written.value.type === "File" && Number(written.value.size) <= maxResultBytes) {
    return takeResult(yield* Effect.orElseSucceed(files.readFileString(resultFile), () => "unreadable"), run, true)
  }
  return run.log("The result was ignored: it is over 1 MB.", "warn")
}, Effect.scoped)

const callWebhook = Effect.fnUntraced(function* (address: Address, payload: unknown, run: Run) {
  const { id, type, tenant, attempt, scheduledFor, window } = run
  const after = yield* run.after
  const optional = {
    window: window ?? undefined,
    after: after.length > 0 ? after : undefined,
    finishedBatch: run.finishedBatch ?? undefined,
  }
  const body = stringifyExact({ id, type, tenant, attempt, scheduledFor, payload, ...optional })
  const key = yield* Effect.mapError(
    Jobs.idempotencyKey(id),
    (cause) => new JobError({ class: "other", code: cause._tag, message: messageOf(cause), cause }),
  )
  const reply = yield* callAddress(address, { id: key, body, maxBytes: maxResultBytes })
  if (!reply.whole) return run.log("The reply was ignored: it is over 1 MB, or it broke off.", "warn")
  return takeResult(reply.text, run, reply.text.trimStart().startsWith("{"))
})

const seconds = (amount: number | undefined) => (amount === undefined ? undefined : Duration.seconds(amount))

const dependencyOf = ({ dependency, url }: HandlerConfig) => {
  const { name, failures, probeSeconds } = typeof dependency === "string" ? { name: dependency } : (dependency ?? {})
  const chosen = name ?? (url === undefined ? undefined : addressName(url))
  return chosen === undefined ? undefined : { name: chosen, failures, probeEvery: seconds(probeSeconds) }
}

const attemptsOf = ({ attempts, retry }: HandlerConfig) => {
  if (typeof attempts === "number") return { transient: attempts, other: attempts }
  // A type's own Schedule also decides when to give up, and the one made from `retry` never does.
  return retry === undefined ? attempts : { transient: 3, other: 2, ...attempts }
}

const optionsOf = (config: HandlerConfig) => {
  const { retry, rate, priority, atMostOnce, expiry, concurrency, limitKey, notify } = config
  return {
    priority,
    atMostOnce,
    expiry,
    concurrency,
    limitKey,
    notify,
    switch: config.switch,
    haltSequence: config.haltSequence,
    onFailure: config.onFailure,
    timeout: seconds(config.timeoutSeconds),
    keepSuccesses: seconds(config.keepSuccessesSeconds),
    attempts: attemptsOf(config),
    retry:
      retry &&
      Schedule.min([
        Schedule.exponential(Duration.seconds(retry.firstSeconds ?? 30)),
        Schedule.spaced(Duration.seconds(retry.maxSeconds ?? Math.max(600, retry.firstSeconds ?? 0))),
      ]),
    rate: rate && { limit: rate.limit, per: Duration.seconds(rate.perSeconds ?? 1), name: rate.name, by: rate.by },
    dependency: dependencyOf(config),
  }
}

/** A job type whose handler is a command or a webhook. */
export const externalHandler = (name: string, config: HandlerConfig, target: Target) => {
  const type = Job.make(name, { ...optionsOf(config), exactNumbers: true })
  return "command" in target
    ? type.toLayer((payload, run) => runCommand(target, payload, run))
    : type.toLayer((payload, run) => callWebhook(target, payload, run))
}
