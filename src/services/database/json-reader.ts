import { Context, Effect } from "effect"
import { parseExact } from "../../domain/json/exact.ts"

/** Parses a payload or a result that was selected as text. The library's callers get plain JavaScript numbers. */
export const JsonReader = Context.Reference<(text: string) => unknown>("cronqueue/JsonReader", {
  defaultValue: () => JSON.parse,
})

/** For the API, which passes every digit on. */
export const readingExactly = Effect.provideService(JsonReader, parseExact)

/** A row with these columns parsed. Each was selected as text, and may be null. */
export const withParsed = <Row extends object>(
  row: Row,
  read: (text: string) => unknown,
  ...columns: Array<keyof Row>
) => {
  const copy = { ...row }
  for (const column of columns) {
    const text = row[column]
    if (typeof text === "string") Object.assign(copy, { [column]: read(text) })
  }
  return copy
}
