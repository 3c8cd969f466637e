import { Effect } from "effect"
import { setImmediate as nextTurn } from "node:timers/promises"
import type { JobContext, JobParams } from "../shared/contract.ts"
import { type KeptResult, keepResult } from "./limits.ts"
import type { Code } from "./modules.ts"
import { containing, type OnStray, outsidePlugin } from "./strays.ts"
import { asText } from "./text.ts"

/** How a handler's call ended. */
export type Ending =
  | { readonly status: "success"; readonly result: KeptResult | null }
  | { readonly status: "failed"; readonly error: string }

export const missingExport = (code: Code, handler: string) => `${code.entry} exports no function "${handler}"`

interface Call {
  readonly code: Code
  readonly handler: string
  readonly params: JobParams
  readonly ctx: JobContext
  /** Controls `ctx.signal`. */
  readonly abort: AbortController
}

/** Loads a handler and calls it. Whatever the plugin's code does wrong becomes this run's failure. */
export const invoke = ({ code, handler, params, ctx, abort }: Call) =>
  Effect.callback<Ending>((resume) => {
    let ended = false
    let stray: string | undefined
    const end = (ending: Ending) => {
      ended = true
      outsidePlugin(() => resume(Effect.succeed(ending)))
    }
    const onStray: OnStray = (error, kind) => {
      const message = `${kind === "rejection" ? "Unhandled rejection" : "Uncaught exception"}: ${asText(error)}`
      if (ended) return ctx.logger.error(`After the run ended. ${message}`)
      stray ??= message
      if (kind === "rejection") return
      // The code that threw may have been what the handler is waiting for.
      end({ status: "failed", error: message })
      abort.abort(new Error(message))
    }
    // Listeners run as part of whoever aborts, and the plugin's must count as the plugin's.
    const relay = new AbortController()
    abort.signal.addEventListener("abort", () => containing(onStray, () => relay.abort(abort.signal.reason)))

    const call = async (): Promise<Ending> => {
      const run = await code.find(handler)
      if (run === undefined) throw new Error(missingExport(code, handler))
      relay.signal.throwIfAborted()
      const result = keepResult(await run(params, { ...ctx, signal: relay.signal }))
      // Node reports a rejection that nobody handles only after the current turn.
      await nextTurn()
      return stray === undefined ? { status: "success", result } : { status: "failed", error: stray }
    }
    containing(onStray, call).then(end, (error: unknown) => end({ status: "failed", error: asText(error) }))
  })
