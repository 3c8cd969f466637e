import { Context, Effect, Fiber, type Scope } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { Endpoint } from "../api/scope.ts"
import type { Access } from "./access.ts"

/** How the API is served, for the endpoints that depend on it. */
export class Mount extends Context.Service<
  Mount,
  {
    readonly path: string
    readonly access: Access
    readonly packs: ReadonlyArray<{
      readonly name: string
      readonly isSetUp?: Effect.Effect<boolean, unknown, SqlClient> | undefined
    }>
    readonly endpoints: ReadonlyArray<Endpoint>
    readonly tickCommand: string | undefined
    /** Why this instance cannot store a job, if it cannot. */
    readonly whyNotReady: Effect.Effect<string | undefined>
    /** Closes when the API stops being served. */
    readonly scope: Scope.Scope
  }
>()("cronqueue/Mount") {}

/** Runs work that must not be interrupted when its caller stops waiting. It still ends with the server. */
export const outliveRequest = <A, E, R>(work: Effect.Effect<A, E, R>) =>
  Mount.use(({ scope }) => Effect.flatMap(Effect.forkIn(work, scope), Fiber.join))
