import { Context, type Scope } from "effect"
import type { Access } from "./access.ts"

/** How the API is served, for the endpoints that depend on it. */
export class Mount extends Context.Service<
  Mount,
  {
    readonly path: string
    readonly access: Access
    readonly packs: ReadonlyArray<string>
    readonly tickCommand: string | undefined
    /** Closes when the API stops being served. */
    readonly scope: Scope.Scope
  }
>()("cronqueue/Mount") {}
