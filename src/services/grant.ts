import { Context } from "effect"

/** What someone who is not an administrator holds. */
export interface Grant {
  /** Her name among the engine's users. A caller whom the host has signed in has none. */
  readonly user: string | undefined
  /** Those given to her directly, and the members of her groups. */
  readonly tenants: Set<string>
  readonly groups: ReadonlyArray<string>
  readonly features: ReadonlyArray<string>
}

/** The limits of whoever the running code works for. There are none for administrators, jobs and the host's own code. */
export const CurrentGrant = Context.Reference<Grant | undefined>("cronqueue/CurrentGrant", {
  defaultValue: () => undefined,
})
