// A reply only passes a payload on. Parsing a large one, checking it by the reply's Schema and writing it out again can
// hold up other requests for seconds. So it travels through those steps as one text, and is put back in place at the end.
import { Effect } from "effect"
import { parseExact } from "../../../domain/json/exact.ts"
import { JsonReader } from "../../../services/database/json-reader.ts"

/** No stored JSON can have a NUL. */
const key = "\0json"
export const writtenVerbatimKey = JSON.stringify(key)

// As base64, the text needs no escapes, and its end is easy to find.
const written = /\{"\\u0000json":"([^"]*)"\}/g
const longestParsed = 1024

/** PostgreSQL writes a space after each comma and colon, and replies have none. */
const compact = (json: string) => json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")| /g, "$1")

/** For a handler that never looks inside the payloads that it reads. */
export const readingVerbatim = Effect.provideService(JsonReader, (text: string) =>
  text.length > longestParsed ? { [key]: Buffer.from(compact(text)).toString("base64") } : parseExact(text),
)

/** A reply's text with those payloads in their places. */
export const restoreVerbatim = (reply: string): string =>
  reply.replace(written, (_, base64: string) => Buffer.from(base64, "base64").toString())
