import type { Outcome, RunError } from "./outcome.ts"

/** What every instance hears of. */
type Change =
  | { readonly _tag: "SwitchesChanged" }
  | { readonly _tag: "SchedulesChanged" }
  | { readonly _tag: "NotificationStored" }
  | { readonly _tag: "BatchFinished"; readonly id: number; readonly state: string }
  | { readonly _tag: "BreakerChanged"; readonly dependency: string; readonly open: boolean }

/** Wake-ups that reach the other instances too. Losing one costs latency and nothing else. */
export type Announcement =
  | Change
  | { readonly _tag: "JobsAvailable" }
  | { readonly _tag: "CancelRequested" }
  | { readonly _tag: "BatchesUnsettled" }
  | { readonly _tag: "ExecutionChanged"; readonly jobId: number }
  | { readonly _tag: "ExecutionEnded"; readonly execution: number }
  | { readonly _tag: "OrderUnsettled" }
  | { readonly _tag: "SourcesChanged"; readonly source?: string | undefined }

interface RunEvent {
  readonly id: number
  readonly type: string
  readonly tenant: string | null
  readonly attempt: number
}

/** What happens in an engine. Events about stored facts are published after their commit. Later releases may add tags. */
export type EngineEvent =
  | Change
  | ({ readonly _tag: "RunStarted" } & RunEvent)
  | ({ readonly _tag: "RunEnded"; readonly outcome: Outcome; readonly error: RunError | undefined } & RunEvent)
  | { readonly _tag: "ActorRestarted"; readonly actor: string; readonly cause: string }

/** All that the bus carries: events, and the actors' own wake-ups. */
export type BusEvent =
  | EngineEvent
  | Announcement
  /** Wake-ups may have been missed: look at the database. */
  | { readonly _tag: "Poll" }
  | { readonly _tag: "JobsExpired" }
  | { readonly _tag: "WorkersLost" }

export type EventTag = BusEvent["_tag"]

const eventTags: Record<EngineEvent["_tag"], true> = {
  SwitchesChanged: true,
  SchedulesChanged: true,
  NotificationStored: true,
  BatchFinished: true,
  BreakerChanged: true,
  RunStarted: true,
  RunEnded: true,
  ActorRestarted: true,
}

export const isEngineEvent = (event: BusEvent): event is EngineEvent => event._tag in eventTags
