import { Duration, Effect, Result } from "effect"
import { createHash, randomUUID } from "node:crypto"
import { BadNumber, outlineJson, parseRecord, sliceText, textAroundList } from "../../cli.ts"
import { JobError, Source } from "../../index.ts"
import { readProgram } from "./command.ts"
import type { SourceConfig } from "./config/schema.ts"
import type { Target } from "./target.ts"
import { type Address, callAddress } from "./webhook.ts"

// Unlike the jobs of a request, a source's entries are all in memory while they are compared with its schedules.
const maxMegabytes = 64
const maxEntries = 250_000
const maxValues = 3_000_000

const unusable = (message: string) => new JobError({ class: "permanent", message })

export const readAddress = Effect.fnUntraced(function* (target: Address) {
  const reply = yield* callAddress(target, { id: `source_${randomUUID()}`, maxBytes: maxMegabytes * 2 ** 20 })
  return reply.whole ? reply.text : yield* unusable(`Its reply is over ${maxMegabytes} MB, or it broke off.`)
})

const notAList = (gave: string) =>
  unusable(`It gave ${gave}. A source must give a JSON array of entries and nothing else; [] is an empty one.`)

/** Parses a slice at a time, as the entries are checked. What it throws fails the whole read. */
function* entriesIn(slices: Iterable<() => string>) {
  const growth = { characters: 0 }
  for (const text of slices) {
    const entries = Result.try(() => parseRecord(text(), growth) as ReadonlyArray<unknown>)
    if (Result.isSuccess(entries)) yield* entries.success
    else if (entries.failure instanceof BadNumber) throw unusable(`Its list ${entries.failure.message}`)
    else throw notAList("text that is not JSON")
  }
}

export const readEntries = Effect.fnUntraced(function* (target: Target) {
  const bytes = "command" in target ? yield* readProgram(target, maxMegabytes) : Buffer.from(yield* readAddress(target))
  const outline = yield* Effect.mapError(
    Effect.fromResult(outlineJson(bytes, { mostItems: maxEntries, mostValues: maxValues, items: "entries" })),
    ({ message }) => unusable(`Its list ${message}`),
  )
  const around = textAroundList(bytes, outline)
  // Empty output is a failure too: read as an empty list, it would stop every schedule of the source.
  if (around.trim() === "") return yield* notAList("nothing")
  const shell = Result.try((): unknown => JSON.parse(around))
  if (Result.isFailure(shell)) return yield* notAList("text that is not JSON")
  if (!Array.isArray(shell.success)) return yield* notAList("other JSON")
  return entriesIn(outline.slices.map((slice) => () => sliceText(bytes, slice)))
})

/** A source whose entries come from a query, a command or an address. */
export const externalSource = (name: string, config: SourceConfig, target: Target) => {
  const { type, sql, command, url, timeoutSeconds } = config
  const { zone, catchUp, catchUpLimit, overlap, spread, priority, expectWithin, calendar, onDayOff } = config
  const defaults = { zone, catchUp, catchUpLimit, overlap, spread, priority, expectWithin, calendar, onDayOff }
  const options = {
    type,
    defaults,
    timeout: timeoutSeconds === undefined ? undefined : Duration.seconds(timeoutSeconds),
  }
  if (sql !== undefined) return Source.sql(name, sql, options)
  const revision = createHash("sha256").update(JSON.stringify({ type, command, url, defaults })).digest("hex")
  return Source.untyped(name, readEntries(target), { ...options, revision })
}
