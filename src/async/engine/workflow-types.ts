import { randomUUID } from "node:crypto"
import { Effect, JsonSchema, Schema, SchemaGetter, SchemaIssue } from "effect"
import * as DurableDeferred from "effect/workflow/DurableDeferred"
import * as Workflow from "effect/workflow/Workflow"
import { InvalidWorkflowInput } from "../../domain/workflows.ts"
import { publishAs } from "../../services/workflows/catalog.ts"
import { Policy, Signals } from "../../services/workflows/engine/register.ts"
import type { StandardSchema } from "../face/standard-schema.ts"
import type { Startable, WorkflowOptions } from "../face/workflow.ts"
import { policyOf } from "./job-types.ts"
import { StoredError } from "./stored-error.ts"
import { check, type Checked, jsonSchemaOf, outputOf } from "./validation.ts"

/** A Standard Schema cannot turn its output back into JSON, so the decoded value keeps the JSON beside it. */
const schemaOf = (schema: StandardSchema | null | undefined) => {
  const decoded = Schema.Json.pipe(
    Schema.decodeTo(Schema.Unknown, {
      decode: SchemaGetter.transformEffect((json: Schema.Json) =>
        Effect.mapBoth(outputOf(schema, structuredClone(json)), {
          onSuccess: (output): unknown => ({ json, output }) satisfies Checked,
          onFailure: ({ message }) => new SchemaIssue.InvalidValue({ message }),
        }),
      ),
      encode: SchemaGetter.transform((checked) => (checked as Checked).json as Schema.Json),
    }),
  )
  const described = jsonSchemaOf(schema)
  if (described !== undefined) publishAs(decoded, JsonSchema.fromSchemaDraft2020_12(described))
  return decoded as unknown as Schema.Codec<Checked, Schema.Json>
}

/** `fallbackKey` is for a workflow that has no `key` of its own. */
export type Payload = Checked & { readonly fallbackKey?: string }

const make = (workflow: Startable) => {
  const { payload, key, timeout }: WorkflowOptions = workflow.options
  const signals = new Map(
    Object.entries(workflow.signals).map(([name, value]) => [
      name,
      DurableDeferred.make(name, { success: schemaOf(value) }),
    ]),
  )
  const own = Workflow.make(workflow.name, {
    // Effect asks for a struct, and uses nothing of it that other Schemas lack.
    payload: schemaOf(payload) as unknown as Schema.Struct<{ json: Schema.Unknown; output: Schema.Unknown }>,
    success: Schema.Unknown,
    error: StoredError,
    idempotencyKey: ({ output, fallbackKey }: Payload) => {
      if (key === undefined) return fallbackKey ?? randomUUID()
      const given = key(output)
      // With `undefined` for a key, every later start would be taken for a duplicate of the first.
      if (typeof given === "string" || typeof given === "number") return given
      throw new TypeError(`The key of the workflow "${workflow.name}" must be text, and is ${typeof given}.`)
    },
  })
  const annotated = own.annotate(Policy, { ...policyOf(workflow), timeout }).annotate(Signals, [...signals.values()])
  return { workflow: annotated, signals }
}

const made = new WeakMap<Startable, ReturnType<typeof make>>()

/** Effect's own workflow and deferreds for one of ours. */
export const engineWorkflowOf = (workflow: Startable) => {
  if (workflow?.signals === undefined) throw new TypeError("Expected what workflow() of cronqueue/async has returned.")
  if (!made.has(workflow)) made.set(workflow, make(workflow))
  return made.get(workflow)!
}

export const checkPayload = ({ name, options }: Startable, payload: unknown) =>
  Effect.mapError(
    check(options.payload, payload),
    ({ problem, cause }) => new InvalidWorkflowInput({ workflow: name, problem: `its payload ${problem}`, cause }),
  )
