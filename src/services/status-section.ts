import { type Effect, identity, type Layer } from "effect"
import type { Text } from "../domain/text.ts"
import { registerEffect, type Registry, SectionKind } from "./registry.ts"

/** What a host or a pack adds to the status page. */
export interface StatusSectionContent {
  readonly title: Text
  readonly lines: ReadonlyArray<string>
  /** Faults: with any, `cronqueue status` exits 1. */
  readonly problems?: ReadonlyArray<Text> | undefined
  readonly warnings?: ReadonlyArray<Text> | undefined
  /** Shown in the JSON form only. */
  readonly data?: unknown
}

/** Adds a section to the status page. It is read at each request, so keep it quick. */
export const make = <E, R>(
  name: string,
  read: Effect.Effect<StatusSectionContent, E, R>,
): Layer.Layer<never, never, Registry | R> =>
  registerEffect<Effect.Effect<StatusSectionContent, unknown>, StatusSectionContent, E, R>(
    SectionKind,
    name,
    read,
    identity,
  )
