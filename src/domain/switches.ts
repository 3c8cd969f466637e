/** A switch and when it was last turned. */
export interface Switch {
  readonly name: string
  readonly on: boolean
  readonly changedAt: Date
}

/** What can be paused here. A schedule's pause is in `Schedules`. */
export type PauseTarget = { readonly type: string } | { readonly tenant: string }

/** A paused job type or tenant. */
export interface Pause {
  readonly kind: "type" | "tenant"
  readonly name: string
  readonly pausedAt: Date
}
