import { Duration } from "effect"
import { Statement } from "effect/sql"
import { storableJson } from "../../domain/text.ts"

const cast = (value: unknown, type: string): Statement.Fragment =>
  Statement.fragment([Statement.parameter(value), Statement.literal(`::text::${type}`)])

/** A jsonb parameter from JSON text that is known to be storable. */
export const jsonText = (text: string): Statement.Fragment => cast(text, "jsonb")

/** The text for a parameter that is written `$1::text::jsonb`. Characters that PostgreSQL refuses are visibly replaced. */
export const asJson = (value: unknown): string | null =>
  value === undefined ? null : storableJson(JSON.stringify(value))

/** A jsonb parameter. */
export const json = (value: unknown): Statement.Fragment => cast(asJson(value), "jsonb")

/**
 * An array parameter, sent as text: the driver refuses arrays that mix small and large numbers.
 * `join` would make a string for each number first. The subquery has it parsed once. A bare cast in a filter is parsed again for every row.
 */
export const numbers = (values: ReadonlyArray<number>, type: "int" | "bigint" = "bigint"): Statement.Fragment =>
  Statement.fragment([
    Statement.literal("(select "),
    Statement.parameter(`{${JSON.stringify(values).slice(1, -1)}}`),
    Statement.literal(`::text::${type}[])::${type}[]`),
  ])

/** Multiplied and not parsed, because PostgreSQL 14 cannot read more than 68 years' worth of seconds from text. */
export const interval = (duration: Duration.Input): Statement.Fragment =>
  Statement.fragment([
    Statement.literal("(interval '1 millisecond' * "),
    Statement.parameter(String(Duration.toMillis(duration))),
    Statement.literal("::text::float8)"),
  ])

/** The JSON value that a statement selects as its one text column. Both drivers treat text alike. */
export const parsed = <A>(rows: ReadonlyArray<ReadonlyArray<unknown>>): A => JSON.parse(String(rows[0]?.[0])) as A
