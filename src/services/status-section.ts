import { type Effect, identity, type Layer } from "effect"
import { registerEffect, type Registry, SectionKind, type StatusSectionContent } from "./registry.ts"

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
