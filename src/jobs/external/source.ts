import { Duration, Effect, Predicate, Result } from "effect"
import { createHash, randomUUID } from "node:crypto"
import { JobError, Source } from "../../index.ts"
import { readProgram } from "./command.ts"
import type { SourceConfig } from "./config/schema.ts"
import type { Target } from "./target.ts"
import { callAddress } from "./webhook.ts"

const maxMegabytes = 64

const unusable = (message: string) => new JobError({ class: "permanent", message })

const readText = Effect.fnUntraced(function* (target: Target) {
  if ("command" in target) return yield* readProgram(target, maxMegabytes)
  const reply = yield* callAddress(target, { id: `source_${randomUUID()}`, maxBytes: maxMegabytes * 2 ** 20 })
  return reply.whole ? reply.text : yield* unusable(`Its reply is over ${maxMegabytes} MB, or it broke off.`)
})

// Empty output is a failure too: read as an empty list, it would stop every schedule of the source.
const readEntries = (target: Target) =>
  Effect.flatMap(readText(target), (text) => {
    const entries: unknown = Result.getOrUndefined(Result.try(() => JSON.parse(text) as unknown))
    if (Array.isArray(entries)) return Effect.succeed<ReadonlyArray<unknown>>(entries)
    const gave =
      text.trim() === "" ? "nothing" : Predicate.isUndefined(entries) ? "text that is not JSON" : "other JSON"
    return unusable(`It gave ${gave}. A source must give a JSON array of entries and nothing else; [] is an empty one.`)
  })

/** A source whose entries come from a query, a command or an address. */
export const externalSource = (name: string, config: SourceConfig, target: Target) => {
  const { type, sql, command, url, timeoutSeconds } = config
  const { zone, catchUp, catchUpLimit, overlap, spread, priority } = config
  const defaults = { zone, catchUp, catchUpLimit, overlap, spread, priority }
  const options = {
    type,
    defaults,
    timeout: timeoutSeconds === undefined ? undefined : Duration.seconds(timeoutSeconds),
  }
  if (sql !== undefined) return Source.sql(name, sql, options)
  const revision = createHash("sha256").update(JSON.stringify({ type, command, url, defaults })).digest("hex")
  return Source.untyped(name, readEntries(target), { ...options, revision })
}
