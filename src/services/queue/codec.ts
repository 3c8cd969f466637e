import { Schema, SchemaAST } from "effect"
import type { JsonCodec } from "../../domain/job-definition.ts"

const fieldsOf = (ast: SchemaAST.AST): ReadonlyArray<string> | undefined => {
  if (ast._tag === "Union") {
    const members = ast.types.map(fieldsOf)
    return members.includes(undefined) ? undefined : members.flatMap((fields) => fields ?? [])
  }
  // A record, or a struct with no fields, lets any field through.
  if (ast._tag !== "Objects" || ast.indexSignatures.length > 0 || ast.propertySignatures.length === 0) return undefined
  return ast.propertySignatures.map(({ name }) => String(name))
}

/** Stores a Schema's values in their JSON form. */
export const codecOf = <A>(schema: Schema.Codec<A, unknown> | undefined): JsonCodec<A> | undefined => {
  if (schema === undefined) return undefined
  const asJson = Schema.toCodecJson(schema)
  return {
    encode: Schema.encodeEffect(asJson),
    decode: Schema.decodeUnknownEffect(asJson),
    fields: () => fieldsOf(SchemaAST.toEncoded(asJson.ast)),
  }
}
