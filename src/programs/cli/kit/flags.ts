import { type Duration, Option } from "effect"
import { Argument, Flag } from "effect/cli"
import { expectedDuration, parseDuration } from "../../../domain/duration.ts"
import { expectedTime, parseTime } from "./time.ts"

/** A flag that takes a time. One without an offset is in the default zone. */
export const timeFlag = (name: string, description: string): Flag.Flag<Date> =>
  Flag.String(name).pipe(
    Flag.withMetavar("TIME"),
    Flag.withDescription(description),
    Flag.filterMap(
      (text) => parseTime(text),
      () => expectedTime,
    ),
  )

/** A flag that takes a duration such as `90s` or `2 days`. */
export const durationFlag = (name: string, description: string): Flag.Flag<Duration.Duration> =>
  Flag.String(name).pipe(
    Flag.withMetavar("DURATION"),
    Flag.withDescription(description),
    Flag.filterMap(parseDuration, () => expectedDuration),
  )

const wholeNumber =
  (min: number, max = Number.MAX_SAFE_INTEGER) =>
  (text: string) =>
    Option.liftPredicate(Number(text), (value) => /^[-+]?\d+$/.test(text.trim()) && value >= min && value <= max)

/** A flag that takes a whole number within bounds. */
export const numberFlag = (name: string, description: string, min = 1, max?: number): Flag.Flag<number> =>
  Flag.String(name).pipe(
    Flag.withMetavar("N"),
    Flag.withDescription(description),
    Flag.filterMap(wholeNumber(min, max), () =>
      max === undefined ? `a whole number, ${min} or more` : `a whole number from ${min} to ${max}`,
    ),
  )

/** A flag that takes text. */
export const textFlag = (name: string, description: string): Flag.Flag<string> =>
  Flag.String(name).pipe(Flag.withMetavar(name.toUpperCase()), Flag.withDescription(description))

/** A flag that is repeated for each item of a list. Left out it gives `undefined`, and `''` gives an empty list. */
export const listFlag = (name: string, description: string): Flag.Flag<ReadonlyArray<string> | undefined> =>
  textFlag(name, `${description}: repeat it for each, or give '' for none`).pipe(
    Flag.atLeast(0),
    Flag.map((items) => (items.length === 0 ? undefined : items.filter((item) => item !== ""))),
  )

/** A flag that takes no value, and is false unless given. */
export const toggleFlag = (name: string, description: string): Flag.Flag<boolean> =>
  Flag.Boolean(name).pipe(Flag.withDescription(description), Flag.withDefault(false))

/** Lets a flag be left out, which gives `undefined`. */
export const optional = <A>(flag: Flag.Flag<A>): Flag.Flag<A | undefined> => Flag.withDefault(flag, undefined)

/** A positional argument that takes text. */
export const textArgument = (name: string, description: string): Argument.Argument<string> =>
  Argument.String(name).pipe(Argument.withDescription(description))

/** The positional id of a job, a batch or the like. */
export const idArgument = (description: string): Argument.Argument<number> =>
  textArgument("id", description).pipe(
    Argument.withMetavar("N"),
    Argument.filterMap(wholeNumber(1), () => "an id, which is a whole number above 0"),
  )
