import { Effect, Exit, Schema } from "effect"
import type * as Workflow from "effect/workflow/Workflow"
import { InvalidWorkflowInput } from "../../../domain/workflows.ts"
import { misfit } from "../catalog.ts"
import { type JsonExit, readExit } from "../exits.ts"
import { Defect } from "./activities.ts"

// Effect's own signatures have made sure that the services which these Schemas need are there when they run.
export const withoutServices = <A>(schema: Schema.Top) => schema as unknown as Schema.Codec<A, unknown>

const makeCodecs = ({ payloadSchema, successSchema, errorSchema }: Workflow.Any) => ({
  payload: withoutServices<object>(Schema.toCodecJson(payloadSchema)),
  exit: withoutServices<Exit.Exit<unknown, unknown>>(
    Schema.Exit(Schema.toCodecJson(successSchema), Schema.toCodecJson(errorSchema), Defect),
  ),
})

const made = new WeakMap<Workflow.Any, ReturnType<typeof makeCodecs>>()

const codecsOf = (workflow: Workflow.Any) => {
  if (!made.has(workflow)) made.set(workflow, makeCodecs(workflow))
  return made.get(workflow)!
}

export const encodePayload = (workflow: Workflow.Any, payload: object) =>
  Effect.mapError(
    Schema.encodeEffect(codecsOf(workflow).payload)(payload),
    (error) => new InvalidWorkflowInput({ workflow: workflow._tag, problem: `its payload ${misfit(error)}` }),
  )

export const decodePayload = (workflow: Workflow.Any, json: unknown) =>
  Schema.decodeUnknownEffect(codecsOf(workflow).payload)(json)

/** A result that does not fit the workflow's Schemas becomes a defect that says so. */
export const encodeExit = (workflow: Workflow.Any, exit: Exit.Exit<unknown, unknown>): Effect.Effect<JsonExit> =>
  Effect.match(Schema.encodeEffect(codecsOf(workflow).exit)(exit), {
    onSuccess: (encoded) => encoded as JsonExit,
    onFailure: (error) => Exit.die({ name: "TypeError", message: `The workflow's result ${misfit(error)}` }),
  })

export const decodeExit = (workflow: Workflow.Any, text: string) =>
  Schema.decodeUnknownEffect(codecsOf(workflow).exit)(readExit(text))
