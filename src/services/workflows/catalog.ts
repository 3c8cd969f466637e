import { Effect, type JsonSchema, Option, Result, Schema, SchemaRepresentation } from "effect"
import { suggest } from "../../domain/suggest.ts"
import { cut } from "../../domain/text.ts"
import { InvalidWorkflowInput } from "../../domain/workflows.ts"
import { Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { collectionOf } from "../registry.ts"

export type PublishedSchema = JsonSchema.Document<"draft-2020-12">

/** What the rest of the engine needs of a workflow whose code this instance has. */
export interface RegisteredWorkflow {
  /** Decodes a JSON payload, and gives the id that Effect derives from it. */
  readonly keyOf: (payload: unknown) => Effect.Effect<string, { readonly message: string }>
  /** Decodes the value of each declared signal. Undefined where the workflow declares none. */
  readonly signals: ReadonlyMap<string, (value: unknown) => Effect.Effect<unknown, Schema.SchemaError>> | undefined
}

export const WorkflowKind = collectionOf<RegisteredWorkflow>("workflow")

export interface PublishedWorkflow {
  readonly name: string
  readonly payloadSchema: PublishedSchema | null
  readonly signals: Readonly<Record<string, PublishedSchema | null>> | null
}

const described = new WeakMap<Schema.Constraint, PublishedSchema>()

/** For a Schema that only calls another library's validator, and so cannot describe itself. */
export const publishAs = (schema: Schema.Constraint, published: PublishedSchema): void =>
  void described.set(schema, published)

/** Null for a Schema that JSON Schema cannot describe. Such a value is checked only by the run that gets it. */
export const publishedSchema = (schema: Schema.Constraint): PublishedSchema | null =>
  described.get(schema) ?? Option.getOrNull(Option.liftThrowable(Schema.toJsonSchemaDocument)(schema))

export const misfit = ({ message }: { readonly message: string }) =>
  `does not fit its Schema. ${cut(message.replace(/\s*\n\s*/g, " "), 500)}`

const importSchema = Option.liftThrowable((published: PublishedSchema) =>
  SchemaRepresentation.fromJsonSchemaDocument(published, { patterns: "apply" }),
)

/** What is wrong with a value, as far as a published schema can tell. */
export const problemAgainst = (published: PublishedSchema | null, value: unknown): string | undefined => {
  const schema = published && Option.getOrNull(importSchema(published))
  if (schema === null) return undefined
  const decoded = Schema.decodeUnknownResult(schema as Schema.Codec<unknown>)(value)
  return Result.isFailure(decoded) ? misfit(decoded.failure) : undefined
}

/** The last instance to start decides, as it does for job types. */
export const publishWorkflow = ({ name, payloadSchema, signals }: PublishedWorkflow) =>
  Cronqueue.use(
    ({ sql }) => sql`
      insert into cronqueue.workflow as w (name, payload_schema, signals)
      values (${name}, ${json(payloadSchema ?? undefined)}, ${json(signals ?? undefined)})
      on conflict (name) do update set payload_schema = excluded.payload_schema, signals = excluded.signals
      where (w.payload_schema, w.signals) is distinct from (excluded.payload_schema, excluded.signals)`,
  )

export const publishedWorkflows = Cronqueue.use(
  ({ sql }) => sql<PublishedWorkflow>`
    select name, payload_schema as "payloadSchema", signals from cronqueue.workflow order by name`,
)

/** A mistyped name would wait for ever, so only a workflow that some instance has registered is started by name. */
export const requirePublished = Effect.fnUntraced(function* (workflow: string) {
  const all = yield* publishedWorkflows
  const found = all.find(({ name }) => name === workflow)
  if (found !== undefined) return found
  const names = all.map(({ name }) => name)
  const hint = names.length === 0 ? "Add its Layer to your app, and give that with --app." : suggest(workflow, names)
  return yield* new InvalidWorkflowInput({ workflow, problem: `no instance has registered it. ${hint}` })
})
