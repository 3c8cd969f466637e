import { Context } from "effect"
import type { Access } from "./access.ts"

/** How the API is served, for the endpoints that describe it. */
export const Mount = Context.Reference<{
  readonly path: string
  readonly access: Access
  readonly packs: ReadonlyArray<string>
  readonly tickCommand?: string | undefined
}>("cronqueue/Mount", { defaultValue: () => ({ path: "", access: {}, packs: [] }) })
