import { Effect, type Layer } from "effect"
import type { Cronqueue } from "../../services/cronqueue.ts"
import { replaceable } from "../../services/replaceable.ts"

/** A step's work, which an app can swap for its own by merging `layer` into its Layer. */
export interface ReplaceableStep<Args extends ReadonlyArray<unknown>> {
  /** What the engine does by itself. A replacement may call it. */
  readonly default: (...args: Args) => Effect.Effect<void, unknown, Cronqueue>
  /** Runs this in its place. `() => Effect.void` leaves the step out. */
  readonly layer: <E, R>(run: (...args: Args) => Effect.Effect<unknown, E, R>) => Layer.Layer<never, never, R>
  /** Runs whichever is in force, once. */
  readonly run: (...args: Args) => Effect.Effect<void, unknown, Cronqueue>
}

export const replaceableStep = <Args extends ReadonlyArray<unknown>>(
  name: string,
  standard: ReplaceableStep<Args>["default"],
): ReplaceableStep<Args> => {
  const service = replaceable(name, standard)
  return {
    default: standard,
    layer: <E, R>(run: (...args: Args) => Effect.Effect<unknown, E, R>) =>
      service.layer<R>(
        (bind) =>
          (...args) =>
            Effect.asVoid(bind(run(...args))),
      ),
    run: (...args) => Effect.flatMap(service.current, (run) => run(...args)),
  }
}
