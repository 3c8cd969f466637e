import { Duration, Effect, Result } from "effect"
import { Flag } from "effect/cli"
import type { NewJob } from "../http/api/jobs.ts"
import { parseJobLines, parseJson } from "./jobs-file.ts"
import { CommandFailed } from "./kit/errors.ts"
import { readTextFile } from "./kit/files.ts"
import { durationFlag, numberFlag, optional, textFlag, timeFlag, toggleFlag } from "./kit/flags.ts"

/** The flags that say whom a job or a batch is for. */
export const ownerFlags = {
  tenant: optional(textFlag("tenant", "The tenant that it is for")),
  user: optional(textFlag("user", "Who asked for it")),
  feature: optional(textFlag("feature", "Run only if --user is entitled to this feature")),
  notify: optional(
    textFlag("notify", "E-mail the result: to the people concerned, or to this address").pipe(
      Flag.withMetavar("ADDRESS"),
      Flag.withOptionalValue("true"),
      Flag.map((text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : text)),
    ),
  ),
}

export const fileFlag = optional(
  textFlag("file", "Jobs as JSON Lines, one { payload, tenant, key, at } a line; - is standard input"),
)

export const jobFlags = {
  ...ownerFlags,
  payload: optional(textFlag("payload", "The payload; default {}").pipe(Flag.withMetavar("JSON"))),
  key: optional(textFlag("key", "Allow one unfinished job with this type, tenant and key")),
  replace: toggleFlag("replace", "With --key: replace that job's payload and time"),
  maxWait: optional(
    durationFlag("max-wait", "With --replace: due at most this long after the first of those enqueues"),
  ),
  at: optional(timeFlag("at", "Not before this time")),
  delay: optional(durationFlag("in", "Not before this long from now, such as 90s or 2h")),
  priority: optional(numberFlag("priority", "A higher priority runs first", -32_767, 32_767)),
  batch: optional(numberFlag("batch", "The id of an unfinished batch to join")),
  sequence: optional(
    textFlag("sequence", "Run one at a time and in order with the tenant's other jobs of this sequence"),
  ),
  after: numberFlag("after", "Wait until the job with this id has succeeded. Give it once for each").pipe(
    Flag.atLeast(0),
  ),
  afterAnyEnd: toggleFlag("after-any-end", "With --after: run once those jobs have ended, however they did"),
}

const failed = (message: string) => new CommandFailed({ message })

export const jsonFlagValue = (flag: string, text: string) =>
  Effect.fromResult(Result.mapError(parseJson(text), (problem) => failed(`--${flag} ${problem}`)))

/** The job that the flags describe. */
export const jobOfFlags = Effect.fnUntraced(function* (
  flags: Partial<NewJob> & {
    readonly payload: string | undefined
    readonly delay: Duration.Duration | undefined
    readonly maxWait: Duration.Duration | undefined
  },
) {
  const { payload, delay, maxWait, after, replace, afterAnyEnd, ...rest } = flags
  if (delay !== undefined && flags.at !== undefined) return yield* failed("Give either --at or --in, not both.")
  return {
    ...rest,
    payload: yield* jsonFlagValue("payload", payload ?? "{}"),
    delaySeconds: delay && Duration.toSeconds(delay),
    maxWaitSeconds: maxWait && Duration.toSeconds(maxWait),
    // What is off is left out, since it would be repeated for each line of a file.
    after: after?.length ? after : undefined,
    replace: replace || undefined,
    afterAnyEnd: afterAnyEnd || undefined,
  }
})

/** Reads a jobs file, and gives each job as the JSON text that the API takes. `defaults` fill in what a line leaves out. */
export const readJobs = Effect.fnUntraced(function* (path: string, defaults: Partial<NewJob>) {
  const name = path === "-" ? "standard input" : path
  const parsed = parseJobLines(yield* readTextFile(path, 48), defaults)
  if (Result.isFailure(parsed)) return yield* failed(`${name}, ${parsed.failure} Nothing was enqueued.`)
  return {
    jobs: parsed.success.jobs,
    /** The API counts jobs, and the user has lines. */
    byLine: <E extends { readonly message: string }>(error: E) => {
      const [, position, problem] = /^Job (\d+)[^:]*: (.*)$/s.exec(error.message) ?? []
      const line = parsed.success.lines[Number(position) - 1]
      return line === undefined ? error : failed(`${name}, line ${line}: ${problem}`)
    },
  }
})
