import { Duration, Predicate, Result, Schema } from "effect"
import { Timing } from "../../../index.ts"
import { Localized } from "../shared/localized.ts"
import { permissions } from "../shared/contract.ts"
import type { Fault } from "../shared/errors.ts"

const maxJobs = 20
const minGapMinutes = 5

const Id = Schema.String.check(Schema.isPattern(/^[a-z0-9-]{3,50}$/))
const Version = Schema.String.check(Schema.isPattern(/^\d+\.\d+\.\d+(-[\w.-]+)?$/))
const Identifier = Schema.String.check(
  Schema.isMaxLength(100),
  Schema.isPattern(/^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u),
)
const Description = Schema.Union([Schema.String, Schema.Record(Schema.String, Schema.String)])

/** An entry of `scheduledJobs`. */
export const ScheduledJob = Schema.Struct({
  id: Id,
  handler: Identifier,
  schedule: Schema.String,
  timezone: Schema.optional(Schema.String),
  description: Schema.optional(Description),
  timeoutSeconds: Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 10, maximum: 3600 }))),
  catchUp: Schema.optional(Schema.Literals(["once", "skip"])),
})
/** An entry of `scheduledJobs`. */
export type ScheduledJob = typeof ScheduledJob.Type

/** What cronqueue keeps of `manifest.json`. */
export const Manifest = Schema.Struct({
  id: Id,
  name: Localized,
  description: Description,
  version: Version,
  permissions: Schema.Array(Schema.Literals(permissions)),
  scheduledJobs: Schema.Array(ScheduledJob),
})
/** What cronqueue keeps of `manifest.json`. */
export type Manifest = typeof Manifest.Type

type Rules = Readonly<Record<string, readonly [schema: Schema.Top, expected: string]>>

const idRule = [Id, "3 to 50 characters of a-z, 0-9 and -"] as const
const localized = 'text, or a map such as { "hu": "…", "en": "…" }'

const manifestRules: Rules = {
  id: idRule,
  name: [Localized, localized],
  description: [Description, localized],
  version: [Version, 'a version such as "1.2.0" or "1.2.0-beta"'],
  author: [Schema.String, "text"],
  entry: [Schema.String, "the path of the user interface's entry file"],
  icon: [Schema.String, "an icon's name or path"],
  permissions: [Schema.Array(Schema.Unknown), "a list of permissions"],
  scheduledJobs: [Schema.optional(Schema.Array(Schema.Unknown)), "a list of jobs"],
}

const jobRules: Rules = {
  id: idRule,
  handler: [Identifier, "the name of an export of server/jobs: a JavaScript identifier of up to 100 characters"],
  schedule: [Schema.String, 'a five-field cron expression, such as "0 7 * * *"'],
  timezone: [ScheduledJob.fields.timezone, 'an IANA zone, such as "Europe/Budapest"'],
  description: [ScheduledJob.fields.description, localized],
  timeoutSeconds: [ScheduledJob.fields.timeoutSeconds, "a whole number from 10 to 3600"],
  catchUp: [ScheduledJob.fields.catchUp, '"once" or "skip"'],
}

const shown = (value: unknown) => {
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "this object"
  const json = JSON.stringify(value)
  return json.length > 60 ? `${json.slice(0, 60)}…` : json
}

const wrong = (value: unknown, expected: string) =>
  value === undefined ? `is missing. It must be ${expected}.` : `must be ${expected}, not ${shown(value)}.`

const fieldFaults = (object: Record<string, unknown>, rules: Rules, prefix: string): Array<Fault> =>
  Object.entries(rules).flatMap(([key, [schema, expected]]) =>
    Schema.is(schema)(object[key]) ? [] : [{ place: prefix + key, problem: wrong(object[key], expected) }],
  )

const unknownKeys = (object: Record<string, unknown>, rules: Rules) => {
  const plain = (key: string) => key.toLowerCase().replace(/[\s_-]/g, "")
  return Object.keys(object)
    .filter((key) => !Object.hasOwn(rules, key))
    .map((key) => ({ key, meant: Object.keys(rules).find((known) => plain(known) === plain(key)) }))
}

const didYouMean = (meant: string) => `is ignored. Did you mean "${meant}"?`

/** The top level also holds Racona's own keys, so only one that is almost ours gets a warning. */
const nearMisses = (manifest: Record<string, unknown>): Array<Fault> =>
  unknownKeys(manifest, manifestRules).flatMap(({ key, meant }) =>
    meant === undefined ? [] : [{ place: key, problem: didYouMean(meant) }],
  )

/** In a job, any other key, such as `timeout` or `enabled`, is a setting that silently does nothing. */
const ignoredSettings = (job: Record<string, unknown>, prefix: string): Array<Fault> =>
  unknownKeys(job, jobRules).map(({ key, meant }) => ({
    place: prefix + key,
    problem:
      meant === undefined ? `is ignored. A job has only ${Object.keys(jobRules).join(", ")}.` : didYouMean(meant),
  }))

/** Where and when schedules are judged. */
export interface Calendar {
  readonly zone: string
  readonly now: number
}

const scheduleProblem = (cron: string, zone: string, now: number) => {
  if (cron.trim().startsWith("@")) return wrong(cron, 'five fields, such as "0 0 * * *"')
  const timing = Timing.parse({ cron, zone })
  if (Result.isFailure(timing)) return timing.failure.message
  const minutes = Duration.toMinutes(Timing.smallestGap(timing.success, new Date(now)))
  if (minutes >= minGapMinutes) return undefined
  return `${shown(cron)} has runs only ${minutes} min apart. They must always be at least ${minGapMinutes} min apart.`
}

const timingFaults = ({ schedule, timezone }: Record<string, unknown>, prefix: string, calendar: Calendar) => {
  const zone = typeof timezone === "string" ? Timing.parseZone(timezone) : Result.succeed(calendar.zone)
  const usableZone = Result.getOrElse(zone, () => calendar.zone)
  const problem = typeof schedule === "string" ? scheduleProblem(schedule, usableZone, calendar.now) : undefined
  return [
    ...(problem === undefined ? [] : [{ place: `${prefix}schedule`, problem }]),
    ...(Result.isFailure(zone) ? [{ place: `${prefix}timezone`, problem: zone.failure.message }] : []),
  ]
}

const listOf = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])

/** What checking a manifest found. There is a `manifest` only where there are no faults. */
export interface ManifestReport {
  readonly manifest?: Manifest
  readonly declaresJobs: boolean
  readonly faults: ReadonlyArray<Fault>
  readonly warnings: ReadonlyArray<Fault>
}

/** Checks a parsed `manifest.json`, and goes on past each fault so as to name them all. */
export const checkManifest = (json: unknown, calendar: Calendar): ManifestReport => {
  if (!Predicate.isObject(json)) {
    return {
      declaresJobs: false,
      faults: [{ place: "manifest.json", problem: wrong(json, "an object") }],
      warnings: [],
    }
  }
  const faults = fieldFaults(json, manifestRules, "")
  const warnings = nearMisses(json)
  const [granted, jobs] = [listOf(json.permissions), listOf(json.scheduledJobs)]

  for (const [index, permission] of granted.entries()) {
    if (permissions.some((known) => known === permission)) continue
    faults.push({ place: `permissions[${index}]`, problem: wrong(permission, `one of ${permissions.join(", ")}`) })
  }
  if (jobs.length > 0 && !granted.includes("scheduler")) {
    faults.push({ place: "permissions", problem: 'must include "scheduler", since the plugin has scheduledJobs.' })
  }
  if (jobs.length === 0) warnings.push({ place: "scheduledJobs", problem: "declares no jobs, so nothing will run." })
  if (jobs.length > maxJobs) {
    faults.push({ place: "scheduledJobs", problem: `has ${jobs.length} jobs, and the limit is ${maxJobs}.` })
  }

  const ids = jobs.map((job) => (Predicate.isObject(job) ? job.id : undefined))
  for (const [index, job] of jobs.slice(0, 2 * maxJobs).entries()) {
    const place = `scheduledJobs[${index}]`
    if (!Predicate.isObject(job)) {
      faults.push({ place, problem: wrong(job, "an object with id, handler and schedule") })
      continue
    }
    faults.push(...fieldFaults(job, jobRules, `${place}.`), ...timingFaults(job, `${place}.`, calendar))
    warnings.push(...ignoredSettings(job, `${place}.`))
    const first = ids.indexOf(job.id)
    if (typeof job.id === "string" && first < index) {
      faults.push({ place: `${place}.id`, problem: `${shown(job.id)} is already the id of scheduledJobs[${first}].` })
    }
  }

  const report = { declaresJobs: jobs.length > 0, faults, warnings }
  if (faults.length > 0) return report
  const known = { ...json, permissions: permissions.filter((name) => granted.includes(name)), scheduledJobs: jobs }
  return { ...report, manifest: Schema.decodeUnknownSync(Manifest)(known) }
}

/** Whether a version's `x.y.z` is above another's. A suffix does not count. */
export const isNewer = (version: string, than: string) => {
  const numbers = (text: string) => text.replace(/-.*/, "")
  return numbers(version).localeCompare(numbers(than), "en", { numeric: true }) > 0
}
