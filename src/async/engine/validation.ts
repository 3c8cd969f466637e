import { Effect, Predicate, Result } from "effect"
import type { JsonCodec } from "../../domain/job-definition.ts"
import { boundedJson } from "../../domain/job-request.ts"
import type { Issue, StandardSchema, Verdict } from "../face/standard-schema.ts"

const mostIssuesInMessage = 10

const describe = ({ path = [], message }: Issue) => {
  // Not `map`: ArkType's path is a subclass of Array, whose constructor takes other arguments.
  const place = Array.from(path, (part) => String(typeof part === "object" ? part.key : part)).join(".")
  return place === "" ? message : `${place}: ${message}`
}

/** A validator's refusal, in its own words. */
export class Misfit extends Error {
  readonly issues: ReadonlyArray<Issue>

  constructor(issues: ReadonlyArray<Issue>, hint = "") {
    const all = Array.from(issues)
    super(hint + all.slice(0, mostIssuesInMessage).map(describe).join("; "))
    this.issues = all
  }
}

const settle = (verdict: Verdict<unknown>) =>
  verdict.issues === undefined ? Effect.succeed(verdict.value) : Effect.fail(new Misfit(verdict.issues))

/** A validator that answers at once gives an Effect that has ended, for which a worker needs no fiber. */
const validate = (schema: StandardSchema, value: unknown): Effect.Effect<unknown, Misfit> => {
  const verdict = schema["~standard"].validate(value)
  if (!Predicate.isPromiseLike(verdict)) return settle(verdict)
  return Effect.flatMap(
    Effect.promise(() => verdict),
    settle,
  )
}

/** The schema's output for stored JSON, in which `null` also stands for `undefined`. */
export const outputOf = (schema: StandardSchema | null | undefined, json: unknown): Effect.Effect<unknown, Misfit> => {
  if (!schema) return Effect.succeed(json)
  const output = validate(schema, json)
  return json === null
    ? Effect.catchEager(output, (misfit) => Effect.mapError(validate(schema, undefined), () => misfit))
    : output
}

/** A value as it is stored, and as its schema gives it to the code that reads it. */
export interface Checked {
  readonly json: unknown
  readonly output: unknown
}

const changedByJson = "It is stored as JSON, in which a Date is text and a Map is empty, and that form does not fit. "

/** It is the JSON that is validated, so nothing is accepted here that would be refused when it is read back. */
const checkText = (schema: StandardSchema | null | undefined, value: unknown, text: string) => {
  const withHint = (misfit: Misfit) =>
    Effect.match(outputOf(schema, value), {
      onFailure: () => misfit,
      onSuccess: () => new Misfit(misfit.issues, changedByJson),
    })
  return Effect.catchEager(outputOf(schema, JSON.parse(text)), (misfit) =>
    Effect.flatMap(withHint(misfit), Effect.fail),
  )
}

/** Fails with the end of a sentence about the value, and with the validator's refusal where there is one. */
export const check = (
  schema: StandardSchema | null | undefined,
  value: unknown,
): Effect.Effect<Checked, { readonly problem: string; readonly cause?: Misfit }> =>
  Result.match(boundedJson(value), {
    onFailure: (problem) => Effect.fail({ problem }),
    onSuccess: (text) =>
      Effect.mapBoth(checkText(schema, value, text), {
        // Parsed again, because the output may be the very value that the validator was given.
        onSuccess: (output) => ({ json: JSON.parse(text), output }),
        onFailure: (cause) => ({ problem: `does not fit its schema. ${cause.message}`, cause }),
      }),
  })

type JsonSchema = Readonly<Record<string, unknown>>
type Describing = { readonly jsonSchema?: { readonly input: (options: { target: string }) => JsonSchema } }

/** The JSON Schema of what a schema accepts, where its library can give one. */
export const jsonSchemaOf = (schema: StandardSchema | null | undefined): JsonSchema | undefined => {
  try {
    return (schema?.["~standard"] as Describing | undefined)?.jsonSchema?.input({ target: "draft-2020-12" })
  } catch {
    return undefined
  }
}

const fieldsOf = (schema: StandardSchema) => {
  const { properties, additionalProperties } = jsonSchemaOf(schema) ?? {}
  return Predicate.isObject(properties) && !additionalProperties ? Object.keys(properties) : undefined
}

export const codecOf = (schema: StandardSchema | undefined): JsonCodec<unknown> | undefined =>
  schema && {
    encode: (value) =>
      Result.match(boundedJson(value), {
        // The engine has its own words for a value that it cannot store.
        onFailure: () => Effect.succeed(value),
        onSuccess: (text) => Effect.mapEager(checkText(schema, value, text), () => value),
      }),
    decode: (json) => outputOf(schema, json),
    fields: () => fieldsOf(schema),
  }
