import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"

/** A table of up to this many pages (16 MB) is read whole. Of a larger one, about this many are read. */
const pagesRead = 2000

/**
 * A sample of a table that takes about the same time however large the table is.
 * `weight` is how many rows each sampled one stands for: 1 where the sample is the whole table.
 */
export const sampleOf = Effect.fnUntraced(function* (table: "job" | "history") {
  const { sql } = yield* Cronqueue
  const [size] = yield* sql<{ pages: number }>`
    select pg_relation_size(${`cronqueue.${table}`}::text::regclass)::float8 / 8192 as pages`
  const weight = Math.max(1, (size?.pages ?? 0) / pagesRead)
  // A fixed seed picks the same pages each time, so that a number moves only when the table does.
  return { weight, clause: sql`tablesample system (${100 / weight}::float8) repeatable (1)` }
})

/** Drops the digits that a sample cannot know. */
export const roundEstimate = (count: number) => Math.round(Number(count.toPrecision(3)))
