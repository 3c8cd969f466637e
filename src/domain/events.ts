import type { Outcome, RunError } from "./outcome.ts"

/** Wake-ups that reach the other instances too. Losing one costs latency and nothing else. */
export type Announcement =
  | { readonly _tag: "JobsAvailable" }
  | { readonly _tag: "CancelRequested" }
  | { readonly _tag: "SwitchesChanged" }
  | { readonly _tag: "SchedulesChanged" }
  | { readonly _tag: "SourcesChanged"; readonly source?: string | undefined }
  | { readonly _tag: "NotificationStored" }
  | { readonly _tag: "BatchFinished"; readonly id: number; readonly state: string }
  | { readonly _tag: "BreakerChanged"; readonly dependency: string; readonly open: boolean }

interface RunEvent {
  readonly id: number
  readonly type: string
  readonly tenant: string | null
  readonly attempt: number
}

/** What happens in an engine. Events about stored facts are published after their commit. */
export type EngineEvent =
  | Announcement
  | ({ readonly _tag: "RunStarted" } & RunEvent)
  | ({ readonly _tag: "RunEnded"; readonly outcome: Outcome; readonly error: RunError | undefined } & RunEvent)
  /** Wake-ups may have been missed: look at the database. */
  | { readonly _tag: "Poll" }
  | { readonly _tag: "JobsExpired" }
  | { readonly _tag: "WorkersLost" }
  | { readonly _tag: "ActorRestarted"; readonly actor: string; readonly cause: string }

export type EventTag = EngineEvent["_tag"]
