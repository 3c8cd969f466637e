import { setTimeout as delay } from "node:timers/promises"
import { Effect } from "effect"
import { HttpServerResponse } from "effect/http"

/**
 * How a simulator misbehaves: `down` is HTTP 503, `html` an error page sent with 200, `cut-off` half of the right reply,
 * and `oversized` 32 MB. `delayMs` is real time, so it also passes under a test clock.
 */
export type SimulatorFault = "down" | "html" | "cut-off" | "oversized" | { readonly delayMs: number }

/** Answers as `answer` says, unless a fault is set. */
export const withFault = <E, R>(
  fault: SimulatorFault | undefined,
  contentType: string,
  answer: Effect.Effect<{ readonly status?: number; readonly body: string }, E, R>,
) =>
  Effect.gen(function* () {
    if (fault === "down") return HttpServerResponse.text("Service Unavailable", { status: 503 })
    if (fault === "html") return HttpServerResponse.html("<!DOCTYPE html><html><body>Maintenance</body></html>")
    if (fault === "oversized") return HttpServerResponse.uint8Array(Buffer.alloc(32 * 1024 ** 2, " "), { contentType })
    if (typeof fault === "object") yield* Effect.promise((signal) => delay(fault.delayMs, undefined, { signal }))
    const { status = 200, body } = yield* answer
    return HttpServerResponse.text(fault === "cut-off" ? body.slice(0, body.length / 2) : body, { status, contentType })
  })
