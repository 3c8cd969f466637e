import { Predicate, Result, Schema } from "effect"
import { notifyProblem } from "../job-request.ts"
import { limits } from "../limits.ts"
import { isStorable } from "../text.ts"
import { InvalidSchedule } from "./errors.ts"
import { memo } from "./memo.ts"
import { CATCH_UPS, OVERLAPS } from "./plan.ts"
import { MAX_RULE_LENGTH } from "./rrule-text.ts"
import { readTruth } from "./truth.ts"
import { ON_DAY_OFF } from "./working-days.ts"

interface Field<A> {
  readonly expected: string
  readonly read: (value: unknown) => A | undefined
}

// Rows come from SQL drivers and from other languages' JSON, where a key is often a number and a number often text.
const fits = (value: string, limit: number) => value.length <= limit && isStorable(value)
const text = (limit: number): Field<string> => ({
  expected: `text of up to ${limit} characters`,
  read: (value) => {
    const written = typeof value === "bigint" || Number.isSafeInteger(value) ? String(value) : value
    return typeof written === "string" && fits(written, limit) ? written : undefined
  },
})
const integer = (low: number, high: number): Field<number> => ({
  expected: `a whole number from ${low} to ${high}`,
  read: (value) => {
    const number = typeof value === "string" || typeof value === "bigint" ? Number(value) : value
    return typeof number === "number" && Number.isInteger(number) && number >= low && number <= high
      ? number
      : undefined
  },
})
const oneOf = <A extends string>(choices: ReadonlyArray<A>): Field<A> => ({
  expected: `one of ${choices.join(", ")}`,
  read: (value) => choices.find((choice) => typeof value === "string" && choice === value.trim().toLowerCase()),
})
const either = <A, B>(first: Field<A>, second: Field<B>): Field<A | B> => ({
  expected: `${first.expected}, or ${second.expected}`,
  read: (value) => first.read(value) ?? second.read(value),
})
const truth: Field<boolean> = { expected: "true or false", read: readTruth }
const isLocalized = Schema.is(Schema.Record(Schema.String, Schema.String))
const localized: Field<Readonly<Record<string, string>>> = {
  expected: "such text by locale",
  read: (value) =>
    isLocalized(value) && Object.entries(value).every((pair) => fits(pair.join(""), 2000)) ? value : undefined,
}
const anything: Field<unknown> = { expected: "any value", read: (value) => value }

const intervalText = /^(?:(\d+) days? )?(\d+):(\d\d):(\d\d)$/
const isDriverInterval = Schema.is(
  Schema.Struct({ months: Schema.Finite, days: Schema.Finite, microseconds: Schema.BigInt }),
)
/** Spells an SQL `interval`, which one driver gives as text and the other in parts, as a duration. */
const span: Field<unknown> = {
  expected: "a duration",
  read: (value) => {
    if (isDriverInterval(value)) {
      return value.months === 0 ? `${value.days}d ${Number(value.microseconds) / 1e6}s` : `${value.months} months`
    }
    const [whole, days = 0, hours, minutes, seconds] = (typeof value === "string" && intervalText.exec(value)) || []
    return whole === undefined ? value : `${days}d ${hours}h ${minutes}m ${seconds}s`
  },
}

const shortText = text(limits.nameLength)
const moment: Field<Date | string> = {
  expected: "a date or a time",
  read: (value) => (value instanceof Date || typeof value === "string" ? value : undefined),
}
const address: Field<string> = {
  expected: "one e-mail address",
  read: (value) => (typeof value === "string" && notifyProblem(value) === undefined ? value : undefined),
}

const fields = {
  key: shortText,
  type: shortText,
  tenant: shortText,
  group: shortText,
  payload: anything,
  cron: text(500),
  rrule: text(MAX_RULE_LENGTH),
  every: span,
  frequency: shortText,
  hour: integer(0, 23),
  minute: integer(0, 59),
  weekday: integer(0, 7),
  day: either(integer(1, 28), oneOf(["last"])),
  zone: shortText,
  spread: span,
  from: moment,
  until: moment,
  calendar: shortText,
  onDayOff: oneOf(ON_DAY_OFF),
  workingDay: integer(-31, 31),
  active: truth,
  catchUp: oneOf(CATCH_UPS),
  catchUpLimit: integer(1, 100_000),
  grace: span,
  firstWithin: span,
  expectWithin: span,
  overlap: oneOf(OVERLAPS),
  backfill: truth,
  description: either(text(2000), localized),
  priority: integer(-limits.priority, limits.priority),
  user: shortText,
  feature: shortText,
  notify: either(truth, address),
}
type Fields = { [Name in keyof typeof fields]?: NonNullable<ReturnType<(typeof fields)[Name]["read"]>> }

// SQL folds `catchUp` to `catchup`, and people who write SQL spell it `catch_up`.
const fieldNamed = memo(1000, (written: string) => {
  const folded = written.replaceAll("_", "").toLowerCase()
  return Object.entries<Field<unknown>>(fields).find(([name]) => name.toLowerCase() === folded) ?? null
})

export const refuse = (field: string, message: string) => Result.fail(new InvalidSchedule({ field, message }))

/** Reads each field of a row by itself. `checkEntry` then sees whether they fit together. */
export const readFields = (row: object): Result.Result<Fields, InvalidSchedule> => {
  const found: Record<string, unknown> = {}
  for (const [written, value] of Object.entries(row)) {
    const [name, field] = fieldNamed(written) ?? []
    if (name === undefined || field === undefined) {
      const known = Object.keys(fields).join(", ")
      return refuse(written, `Unknown field ${JSON.stringify(written.slice(0, 80))}. An entry may have: ${known}.`)
    }
    if (value === undefined || (name !== "payload" && (value === null || value === ""))) continue
    found[name] = field.read(value)
    if (found[name] === undefined) return refuse(name, `Invalid ${name}: it must be ${field.expected}.`)
  }
  return Result.succeed(found)
}

/** A row's key where it has a usable one, however bad the rest is. */
export const keyOf = (row: unknown): string | undefined => {
  const written = Object.entries(Predicate.isObject(row) ? row : {}).find(([name]) => fieldNamed(name)?.[0] === "key")
  return fields.key.read(written?.[1]) || undefined
}
