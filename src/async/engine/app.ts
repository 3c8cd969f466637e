import { Effect, Layer } from "effect"
import { checkPolicy, durationProblem, firstInvalid } from "../../domain/setting-checks.ts"
import type { Cronqueue } from "../../services/cronqueue.ts"
import type { Registry } from "../../services/registry.ts"
import * as Calendar from "../../services/schedules/calendar.ts"
import * as Source from "../../services/schedules/source.ts"
import { layer as workflowEngine } from "../../services/workflows/engine/engine.ts"
import type { JobOptions } from "../face/job.ts"
import type { Definition } from "../face/options.ts"
import type { Listing, Part, PartContent } from "../face/part.ts"
import type { Startable } from "../face/workflow.ts"
import { workflowLayer } from "./flow.ts"
import { engineHandlerOf, engineHandlerOfMany } from "./handlers.ts"
import { engineTypeOf } from "./job-types.ts"

export type App = Layer.Layer<never, unknown, Registry | Cronqueue>

/** The engine checks each row. */
const listingOf = (rows: Listing<unknown>) =>
  (typeof rows === "function" ? Effect.tryPromise({ try: async () => rows(), catch: (error) => error }) : rows) as
    | ReadonlyArray<never>
    | Effect.Effect<Iterable<never>, unknown>

type Validated = (...values: ReadonlyArray<unknown>) => unknown

/** The engine would put its default in place of a timeout that it cannot read. */
const handledTypeOf = (job: Definition) => {
  const { timeout }: JobOptions = job.options
  const problem = typeof timeout === "function" ? undefined : durationProblem(timeout)
  const invalid = firstInvalid({ timeout: problem }, `the job type "${job.type}"`)
  if (invalid !== undefined) throw invalid
  return engineTypeOf(job)
}

const layerOf = (part: Part): App => {
  const content = part?.["~part"] as PartContent | undefined
  switch (content?.kind) {
    case "handler":
      return handledTypeOf(content.of).toLayer(engineHandlerOf(content.handler as Validated))
    case "handlerOfMany":
      return handledTypeOf(content.of).toLayerMany(content.call, engineHandlerOfMany(content.handler as Validated))
    case "workflow": {
      // The engine checks a workflow's options too, but it cannot see the fields of this one's payload.
      const invalid = checkPolicy(engineTypeOf(content.of))
      if (invalid !== undefined) throw invalid
      return Layer.provide(workflowLayer(content.of as Startable, content.handler as Validated), workflowEngine)
    }
    case "source":
      return Source.make(content.name, engineTypeOf(content.of), listingOf(content.rows), content.options)
    case "calendar":
      return Calendar.make(content.name, listingOf(content.rows), content.options)
    case undefined:
      throw new TypeError("work takes a list of what handle, handleMany, source and calendar return.")
  }
}

export const appOf = (parts: ReadonlyArray<Part>): App => Layer.mergeAll(Layer.empty, ...parts.map(layerOf))
