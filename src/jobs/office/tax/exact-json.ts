import { Effect, Schema } from "effect"

const stringOrNumber = /"(?:[^"\\]+|\\.)*"|(-?\d[\d.eE+-]*)/g

/** Decodes a JSON reply with every number as the text that was sent, so that no amount passes through a float. */
export const decodeExactJson = <S extends Schema.Decoder<unknown>>(schema: S, body: Uint8Array) => {
  const text = new TextDecoder().decode(body)
  return Schema.decodeUnknownEffect(Schema.fromJsonString(Schema.Unknown))(text).pipe(
    Effect.map(() => text.replace(stringOrNumber, (token, number?: string) => (number ? `"${number}"` : token))),
    Effect.flatMap(Schema.decodeUnknownEffect(Schema.fromJsonString(schema))),
  )
}
