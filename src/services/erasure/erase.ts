import { Clock, Data, Duration, Effect, Latch } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { InvalidSetting } from "../../domain/errors.ts"
import { messageOfCause } from "../../domain/failure.ts"
import { nameProblem } from "../../domain/job-request.ts"
import { callWithEvents, Cronqueue, transaction } from "../cronqueue.ts"
import * as Switches from "../switches.ts"
import { eraseEngineRows, stopWork } from "./engine-rows.ts"
import { ownErasers, publishErasers } from "./eraser.ts"
import { type Holdings, holdings } from "./holdings.ts"
import { deleteRows } from "./rows.ts"

/** A part of an erasure failed. What is erased stays so, the tenant stays paused, and the engine tries again. */
export class EraserFailed extends Data.TaggedError("EraserFailed")<{
  readonly eraser: string
  readonly reason: string
}> {
  override get message() {
    return `The eraser "${this.eraser}" failed: ${this.reason} The tenant stays paused, and the engine keeps trying.`
  }

  get localized() {
    return {
      en: this.message,
      hu: "A törlés egy része nem sikerült. Az ügyfél feladatai szünetelnek, és a rendszer újra megpróbálja. Az ok a szerver naplójában van.",
    }
  }
}

/** What was held of a tenant when `erase` was called, and how far it got. */
export interface Erasure extends Holdings {
  /** False while a job of the tenant has not stopped, or another instance has a part to do. The engine then finishes it. */
  readonly finished: boolean
}

/** How `erase` is done. */
export interface EraseOptions {
  /** Who asked, for the audit log. Default `library`. */
  readonly by?: string | undefined
  /** How long to wait for running jobs and other instances. Default 30 seconds. */
  readonly wait?: Duration.Input | undefined
}

const begin = Effect.fnUntraced(function* ({ tenant, held }: Holdings, by: string) {
  const { sql } = yield* Cronqueue
  yield* publishErasers
  yield* sql`
    insert into cronqueue.erasure (tenant, name, requested_by, held_anything, pending)
    values (${tenant}, cronqueue.name_of_tenant(${tenant}::text), ${by}, ${held.length > 0}, array(select name from cronqueue.eraser))
    on conflict do nothing`
  yield* Switches.pause({ tenant })
}, transaction)

/** Runs those of the pending erasers that this instance has, and says whether that was all of them. */
const runErasers = Effect.fnUntraced(function* (tenant: string, pending: ReadonlyArray<string>) {
  const { sql } = yield* Cronqueue
  const own = yield* ownErasers
  for (const [name, { erase, tables = [] }] of own) {
    if (!pending.includes(name)) continue
    yield* Effect.andThen(erase?.(tenant) ?? Effect.void, deleteRows(tables, tenant)).pipe(
      Effect.catchCause((cause) => new EraserFailed({ eraser: name, reason: messageOfCause(cause) })),
    )
    yield* sql`update cronqueue.erasure set pending = array_remove(pending, ${name}::text) where tenant = ${tenant}`
  }
  return pending.every((name) => own.has(name))
})

/** Takes an erasure as far as it can go now, and says whether it is over. Every step is safe to repeat. */
const advance = Effect.fnUntraced(function* (tenant: string) {
  const { sql } = yield* Cronqueue
  const [erasure] = yield* sql<{ name: string | null; pending: Array<string> }>`
    select name, to_jsonb(pending) as pending from cronqueue.erasure where tenant = ${tenant}`
  if (erasure === undefined) return true
  if (!(yield* stopWork(tenant)) || !(yield* runErasers(tenant, erasure.pending))) return false
  // A source that began its read before the erasers ran still lists the tenant. This makes such a read stale, and the
  // line after it removes the schedules of one that got in first.
  yield* transaction(
    sql`update cronqueue.source set read_applied = reads_begun, begun_at = null where read_applied < reads_begun`,
  )
  if (!(yield* stopWork(tenant))) return false
  yield* eraseEngineRows(tenant, erasure.name)
  yield* transaction(callWithEvents(sql`cronqueue.finish_erasure(${tenant}::text)`))
  return true
})

const pollMs = 250

/**
 * Removes all that the engine and every pack hold of a tenant, for good, and leaves one line in the audit log. Its
 * running jobs are interrupted first. After a crash, the next instance or pass carries on.
 */
export const erase = Effect.fnUntraced(function* (
  tenant: string,
  options: EraseOptions = {},
): Effect.fn.Return<Erasure, InvalidSetting | EraserFailed | SqlError, Cronqueue> {
  const { by = "library", wait = "30 seconds" } = options
  const problem = nameProblem(tenant)
  if (problem !== undefined) return yield* new InvalidSetting({ setting: "The tenant to erase", problem })
  const before = yield* holdings(tenant)
  yield* begin(before, by)
  const deadline = (yield* Clock.currentTimeMillis) + Duration.toMillis(wait)
  const finished = yield* Effect.gen(function* () {
    const runEnded = Latch.makeUnsafe()
    yield* (yield* Cronqueue).bus.watch(["RunEnded"], (event) => event.tenant === tenant && runEnded.openUnsafe())
    while (!(yield* advance(tenant))) {
      if ((yield* Clock.currentTimeMillis) >= deadline) return false
      yield* Effect.timeoutOption(runEnded.await, pollMs)
      runEnded.closeUnsafe()
    }
    return true
  }).pipe(Effect.scoped)
  return { ...before, finished }
})

/** Carries on with the erasures that are under way, and says whether all are over. One that fails holds up no other. */
export const resumeErasures = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  yield* publishErasers
  const underWay = yield* sql<{ tenant: string }>`select tenant from cronqueue.erasure order by tenant`
  const results = yield* Effect.forEach(underWay, ({ tenant }) => Effect.result(advance(tenant)))
  return (yield* Effect.forEach(results, (result) => Effect.fromResult(result))).every(Boolean)
})
