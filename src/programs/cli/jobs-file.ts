import { Duration, Option, Predicate, Result, type Schema } from "effect"
import { expectedDuration, parseDuration } from "../../domain/duration.ts"
import { boundedJson, nestsTooDeep, requestProblem, tooDeep } from "../../domain/job-request.ts"
import { limits } from "../../domain/limits.ts"
import type { NewJob } from "../http/api/jobs.ts"
import { suggest } from "../../domain/suggest.ts"
import { expectedTime, parseTime } from "./kit/time.ts"

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

const changesWhenRead = (token: string) =>
  /^-?\d+$/.test(token)
    ? !Number.isSafeInteger(Number(token))
    : !token.startsWith('"') && !Number.isFinite(Number(token))

/** Reads JSON, or gives the end of a sentence about what is wrong. A number that would be rounded is refused. */
export const parseJson = (text: string, extraLevels = 0): Result.Result<Schema.Json, string> => {
  const parsed = Result.try(() => JSON.parse(text) as Schema.Json)
  if (Result.isFailure(parsed)) {
    const position = /position (\d+)/.exec(String(parsed.failure))?.[1]
    const place = position === undefined ? "" : ` at character ${Number(position) + 1}`
    return Result.fail(
      `is not valid JSON${place}. Keys and text need double quotes; NaN and a last comma are not allowed.`,
    )
  }
  if (nestsTooDeep(parsed.success, limits.payloadDepth + extraLevels)) return Result.fail(tooDeep)
  const rounded = /\d{16}|[eE]\+?\d{3}/.test(text) ? text.match(stringOrNumber)?.find(changesWhenRead) : undefined
  return rounded === undefined
    ? Result.succeed(parsed.success)
    : Result.fail(`has the number ${rounded.slice(0, 40)}, which is too large to keep exactly. Put it in quotes.`)
}

interface Field {
  readonly expected: string
  readonly read: (value: unknown) => unknown
}

const text: Field = {
  expected: "text",
  read: (value) => (typeof value === "string" ? value : Number.isInteger(value) ? String(value) : undefined),
}
const whole: Field = {
  expected: "a whole number",
  read: (value) => (/^\s*[-+]?\d+\s*$/.test(String(value)) && typeof value !== "object" ? Number(value) : undefined),
}
const toggle = (value: unknown) => (/^(true|false)$/i.test(String(value)) ? /^true$/i.test(String(value)) : undefined)
const parsedBy = (parse: (text: string) => Option.Option<unknown>) => (value: unknown) =>
  typeof value === "string" ? Option.getOrUndefined(parse(value)) : undefined

const fields = new Map<string, Field>([
  ["type", text],
  ["payload", { expected: "JSON", read: (value) => value }],
  ["tenant", text],
  ["key", text],
  ["replace", { expected: "true or false", read: toggle }],
  ["at", { expected: expectedTime, read: parsedBy(parseTime) }],
  [
    "in",
    { expected: expectedDuration, read: parsedBy((given) => Option.map(parseDuration(given), Duration.toSeconds)) },
  ],
  ["priority", whole],
  ["user", text],
  ["feature", text],
  ["batch", whole],
  ["notify", { expected: "true, false or an address", read: (value) => toggle(value) ?? text.read(value) }],
])

const parseLine = (line: string, defaults: Partial<NewJob>): Result.Result<NewJob, string> => {
  const parsed = parseJson(line, 1)
  if (Result.isFailure(parsed) || !Predicate.isObject(parsed.success)) {
    return line.trimStart().startsWith("{") && line.trimEnd().endsWith("}") && Result.isFailure(parsed)
      ? Result.fail(`it ${parsed.failure}`)
      : Result.fail('each line must be one whole JSON object, such as {"payload": {"id": 1}}, with no comma after it.')
  }
  const given: Record<string, unknown> = {}
  for (const [spelling, value] of Object.entries(parsed.success)) {
    const name = spelling.trim().toLowerCase()
    const field = fields.get(name)
    if (field === undefined) {
      const advice = `${suggest(spelling, [...fields.keys()])} A job's own data goes under "payload".`
      return Result.fail(`unknown field ${JSON.stringify(spelling.slice(0, 60))}. ${advice}`)
    }
    if (name !== "payload" && (value === null || value === "")) continue
    if (name in given) return Result.fail(`"${name}" is given twice.`)
    given[name] = field.read(value)
    if (given[name] === undefined) {
      return Result.fail(`"${name}" must be ${field.expected}, not ${JSON.stringify(value).slice(0, 60)}.`)
    }
  }
  const { in: delaySeconds, ...rest } = given
  const ownTime = "at" in given || "in" in given ? { at: given["at"], delaySeconds } : {}
  const job = { ...defaults, ...rest, ...ownTime } as NewJob & Parameters<typeof requestProblem>[0]
  if (job.type === undefined) return Result.fail('it has no "type", and the command names none.')
  if ("at" in given && "in" in given) return Result.fail('give either "at" or "in", not both.')
  const payload = boundedJson(job.payload)
  const problem = requestProblem(job) ?? (Result.isFailure(payload) ? `its payload ${payload.failure}` : undefined)
  return problem === undefined ? Result.succeed(job) : Result.fail(problem)
}

/** The jobs of a JSON Lines file with their line numbers, or the first fault, as `line 3: …`. */
export const parseJobLines = (
  content: string,
  defaults: Partial<NewJob>,
): Result.Result<ReadonlyArray<{ readonly line: number; readonly job: NewJob }>, string> =>
  Result.all(
    content.split(/\r\n?|\n/).flatMap((source, index) =>
      source.trim() === ""
        ? []
        : [
            Result.mapBoth(parseLine(source, defaults), {
              onSuccess: (job) => ({ line: index + 1, job }),
              onFailure: (problem) => `line ${index + 1}: ${problem}`,
            }),
          ],
    ),
  )
