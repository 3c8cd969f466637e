import type { Duration, Effect, Layer } from "effect"
import { collectionOf, registerEffect, type Registry } from "./registry.ts"

/** When a host's step runs. */
export interface StepOptions {
  /** `pass` means every pass and, under `serve`, every minute. One instance runs it each time. */
  readonly every: "pass" | "hour" | "day"
  /** Default one minute. In a pass, draining waits for the steps. */
  readonly timeout?: Duration.Input | undefined
}

export interface HostStep extends StepOptions {
  readonly run: Effect.Effect<unknown, unknown>
}

export const StepKind = collectionOf<HostStep>("step")
export const MaintenanceKind = collectionOf<HostStep>("maintenance step")

/** Work of the host's own that runs between the engine's steps and draining. */
export const Step = {
  /** A failure is logged and shown in status, and the later steps still run. */
  make: <A, E, R>(
    name: string,
    options: StepOptions,
    effect: Effect.Effect<A, E, R>,
  ): Layer.Layer<never, never, Registry | R> => registerEffect(StepKind, name, effect, (run) => ({ ...options, run })),

  /** The only thing that runs while the `maintenance` switch is on, for at most 35 seconds a time. */
  maintenance: <A, E, R>(effect: Effect.Effect<A, E, R>): Layer.Layer<never, never, Registry | R> =>
    registerEffect(MaintenanceKind, "maintenance", effect, (run): HostStep => ({
      every: "pass",
      timeout: "35 seconds",
      run,
    })),
}
