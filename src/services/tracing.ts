import { Context, References, Tracer } from "effect"
import type { JobMeta } from "../domain/outcome.ts"

const unexported = Context.get(Context.empty(), Tracer.Tracer)

/** A span for each job doubles the engine's CPU, so there are none until someone exports them. */
export const isTraced = (context: Context.Context<never>): boolean => Context.get(context, Tracer.Tracer) !== unexported

/** Saves making the spans that no one exports. */
export const withoutIdleTracing = <R>(context: Context.Context<R>): Context.Context<R> =>
  isTraced(context) ? context : Context.add(context, References.TracerEnabled, false)

/** The span that a job's runs will link to. */
export const traceOf = (context: Context.Context<never>): JobMeta["trace"] => {
  const span = isTraced(context) ? Context.getOrUndefined(context, Tracer.ParentSpan) : undefined
  return span?.sampled ? { traceId: span.traceId, spanId: span.spanId } : undefined
}
