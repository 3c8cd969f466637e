import { Duration, Option, Predicate, Result, type Schema } from "effect"
import { expectedDuration, parseDuration } from "../../domain/duration.ts"
import { boundedJson, requestProblem } from "../../domain/job-request.ts"
import { BadNumber, type Growth, parseExact, parseRecord, stringifyExact } from "../../domain/json/exact.ts"
import { outlineJson } from "../../domain/json-outline.ts"
import { limits } from "../../domain/limits.ts"
import type { NewJob } from "../http/api/jobs.ts"
import { suggest } from "../../domain/suggest.ts"
import { expectedTime, parseTime } from "./kit/time.ts"

const syntaxProblem = (error: unknown) => {
  const position = /position (\d+)/.exec(String(error))?.[1]
  const place = position === undefined ? "" : ` at character ${Number(position) + 1}`
  return `is not valid JSON${place}. Keys and text need double quotes; NaN and a last comma are not allowed.`
}

/** Reads JSON with every digit of its numbers, or gives the end of a sentence about what is wrong. */
export const parseJson = (
  text: string,
  parse: (text: string) => unknown = parseExact,
): Result.Result<Schema.Json, string> => {
  // Shorter text cannot be past either limit.
  const outline = text.length > limits.jsonDepth ? outlineJson(Buffer.from(text)) : undefined
  if (outline?._tag === "Failure") return Result.fail(outline.failure.message)
  try {
    return Result.succeed(parse(text) as Schema.Json)
  } catch (error) {
    if (error instanceof BadNumber) return Result.fail(error.message)
    // The exact parser's positions are those of a rewritten text.
    return Result.fail(syntaxProblem(Result.merge(Result.try((): unknown => JSON.parse(text)))))
  }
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

const seconds: Field = {
  expected: expectedDuration,
  read: parsedBy((given) => Option.map(parseDuration(given), Duration.toSeconds)),
}
const trueOrFalse: Field = { expected: "true or false", read: toggle }
const parents: Field = {
  expected: "a list of jobs' ids, or of the refs of other lines",
  read: (value) => {
    const list = [value].flat().map((parent) => whole.read(parent) ?? text.read(parent))
    return list.includes(undefined) ? undefined : list
  },
}

const fields = new Map<string, Field>([
  ["type", text],
  ["payload", { expected: "JSON", read: (value) => value }],
  ["tenant", text],
  ["key", text],
  ["replace", trueOrFalse],
  ["maxWait", seconds],
  ["at", { expected: expectedTime, read: parsedBy(parseTime) }],
  ["in", seconds],
  ["priority", whole],
  ["user", text],
  ["feature", text],
  ["batch", whole],
  ["notify", { expected: "true, false or an address", read: (value) => toggle(value) ?? text.read(value) }],
  ["sequence", text],
  ["after", parents],
  ["afterAnyEnd", trueOrFalse],
  ["ref", text],
])

/** A field may be in either letter case, and `max-wait` or `max_wait` will do for `maxWait`. */
const folded = (name: string) => name.trim().toLowerCase().replaceAll(/[-_]/g, "")
const fieldNames = new Map([...fields.keys()].map((name) => [folded(name), name]))

const parseLine = (line: string, defaults: Partial<NewJob>, growth: Growth): Result.Result<NewJob, string> => {
  const parsed = parseJson(line, (json) => parseRecord(json, growth))
  if (Result.isFailure(parsed) || !Predicate.isObject(parsed.success)) {
    return line.trimStart().startsWith("{") && line.trimEnd().endsWith("}") && Result.isFailure(parsed)
      ? Result.fail(`it ${parsed.failure}`)
      : Result.fail('each line must be one whole JSON object, such as {"payload": {"id": 1}}, with no comma after it.')
  }
  const given: Record<string, unknown> = {}
  for (const [spelling, value] of Object.entries(parsed.success)) {
    const name = fieldNames.get(folded(spelling)) ?? spelling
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
  const { in: delaySeconds, maxWait: maxWaitSeconds = defaults.maxWaitSeconds, ...rest } = given
  const ownTime = "at" in given || "in" in given ? { at: given["at"], delaySeconds } : {}
  const job = { ...defaults, ...rest, ...ownTime, maxWaitSeconds } as NewJob & Parameters<typeof requestProblem>[0]
  if (job.type === undefined) return Result.fail('it has no "type", and the command names none.')
  if ("at" in given && "in" in given) return Result.fail('give either "at" or "in", not both.')
  const payload = boundedJson(job.payload)
  const problem = requestProblem(job) ?? (Result.isFailure(payload) ? `its payload ${payload.failure}` : undefined)
  return problem === undefined ? Result.succeed(job) : Result.fail(problem)
}

const [lineFeed, carriageReturn] = [10, 13]

/** The lines that are not blank, with their numbers. Splitting would make a string of each blank one as well. */
function* linesOf(content: string) {
  let [line, counted] = [1, 0]
  for (const { 0: source, index } of content.matchAll(/\S[^\r\n]*/g)) {
    for (; counted < index; counted++) {
      const code = content.charCodeAt(counted)
      if (code === lineFeed || (code === carriageReturn && content.charCodeAt(counted + 1) !== lineFeed)) line++
    }
    counted += source.length
    yield { line, source }
  }
}

/** Tells, without parsing a line, about how many bytes it will have once `defaults` have filled in what it leaves out. */
const makeSizeEstimate = (defaults: Partial<NewJob>) => {
  const additions = Object.entries(defaults)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({
      ownValue: new RegExp(`"${name}"`, "i"),
      bytes: Buffer.byteLength(`"${name}":${stringifyExact(value)},`),
    }))
  return (line: string) =>
    additions.reduce((sum, { ownValue, bytes }) => (ownValue.test(line) ? sum : sum + bytes), Buffer.byteLength(line))
}

const tooLargeAt = (line: number) =>
  Result.fail(
    `line ${line}: the jobs come to over ${limits.bytesInOneCall / 2 ** 20} MB here, with what the flags add to each line. Split the file.`,
  )

/** The jobs of a JSON Lines file as JSON text, and the line of each. Or the first fault, as `line 3: …`. */
export const parseJobLines = (
  content: string,
  defaults: Partial<NewJob>,
): Result.Result<{ readonly jobs: ReadonlyArray<string>; readonly lines: ReadonlyArray<number> }, string> => {
  const lines: Array<number> = []
  // Parsing a file of the largest size takes seconds, so one that is past a limit is found out first.
  const estimateSize = makeSizeEstimate(defaults)
  let estimatedBytes = 0
  for (const { line, source } of linesOf(content)) {
    estimatedBytes += estimateSize(source) + 1
    if (estimatedBytes > limits.bytesInOneCall) return tooLargeAt(line)
    if (lines.push(line) <= limits.jobsInOneCall) continue
    return Result.fail(`line ${line}: a file may have ${limits.jobsInOneCall.toLocaleString("en")} jobs. Split it.`)
  }
  const jobs: Array<string> = []
  const growth = { characters: 0 }
  let bytes = 0
  for (const { line, source } of linesOf(content)) {
    const job = parseLine(source, defaults, growth)
    if (Result.isFailure(job)) return Result.fail(`line ${line}: ${job.failure}`)
    const json = stringifyExact(job.success)
    bytes += Buffer.byteLength(json) + 1
    if (bytes > limits.bytesInOneCall) return tooLargeAt(line)
    jobs.push(json)
  }
  return Result.succeed({ jobs, lines })
}
