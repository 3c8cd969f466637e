import { Clock, Context, Effect, Logger, type LogLevel, References, Supervisor, Tracer } from "effect"
import { messageOf } from "../../domain/failure.ts"
import type { LogLine } from "../../domain/outcome.ts"
import { Cronqueue, type EngineParts } from "../../services/cronqueue.ts"
import { CurrentRun, type RegisteredHandler, type RunInProgress } from "../../services/handler.ts"
import { Simulation } from "../../services/settings.ts"
import { isTraced } from "../../services/tracing.ts"

/** A handler with all that its runs have in common worked out once. */
export interface BoundHandler extends RegisteredHandler {
  readonly clock: Clock.Clock
  readonly traced: boolean
  /** Under the test kit, keeps simulated time still for as long as a Promise is awaited outside any fiber. */
  readonly watchPromise: (() => () => void) | undefined
  readonly contextFor: (run: RunInProgress) => Context.Context<Cronqueue>
  /** For a call with many jobs, which belongs to no one run. */
  readonly contextForMany: Context.Context<Cronqueue>
}

const levels: Partial<Record<LogLevel.LogLevel, LogLine["level"]>> = {
  Trace: "debug",
  Debug: "debug",
  Warn: "warn",
  Error: "error",
  Fatal: "error",
}

const toRunLog = Logger.make<unknown, void>(({ message, logLevel, fiber }) => {
  const parts: ReadonlyArray<unknown> = Array.isArray(message) ? message : [message]
  fiber.getRef(CurrentRun)?.log(parts.map(messageOf).join(" "), levels[logLevel])
})

export const bindHandlers = Effect.fnUntraced(function* (host: EngineParts) {
  const supervisor = yield* Supervisor.Supervisor
  const simulation = yield* Simulation
  const fork = Effect.runForkWith(yield* Effect.context<never>())
  const watchPromise = () => {
    const waiting = fork(Effect.callback(() => {}))
    return () => waiting.interruptUnsafe()
  }

  const bind = (handler: RegisteredHandler): BoundHandler => {
    const services = Context.merge(host.registry.context, handler.context).pipe(Context.omit(Tracer.ParentSpan))
    const annotations = Context.get(services, References.CurrentLogAnnotations)
    const context = Context.merge(
      services,
      Context.make(Cronqueue, host).pipe(
        Context.add(Supervisor.Supervisor, supervisor),
        Context.add(Logger.CurrentLoggers, new Set([...Context.get(services, Logger.CurrentLoggers), toRunLog])),
      ),
    )
    const { definition } = handler
    return {
      ...handler,
      ...(simulation?.dryRun && { handle: () => Effect.void, definition: { ...definition, resultCodec: undefined } }),
      clock: Context.get(context, Clock.Clock),
      traced: isTraced(context),
      watchPromise: simulation && watchPromise,
      contextForMany: Context.add(context, CurrentRun, undefined).pipe(
        Context.add(References.CurrentLogAnnotations, { ...annotations, jobType: definition.name }),
      ),
      contextFor: (run) =>
        Context.add(Context.add(context, CurrentRun, run), References.CurrentLogAnnotations, {
          ...annotations,
          jobId: run.id,
          jobType: definition.name,
        }),
    }
  }
  return new Map([...host.registry.handlers].map(([name, handler]) => [name, bind(handler)]))
})
