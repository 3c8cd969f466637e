/** The parts of JSON Schema that decide which values are valid. */
export interface JsonSchema {
  readonly $ref?: string
  readonly type?: string
  readonly enum?: ReadonlyArray<unknown>
  readonly anyOf?: ReadonlyArray<JsonSchema>
  readonly oneOf?: ReadonlyArray<JsonSchema>
  readonly allOf?: ReadonlyArray<JsonSchema>
  readonly pattern?: string
  readonly items?: JsonSchema | ReadonlyArray<JsonSchema>
  readonly properties?: Readonly<Record<string, JsonSchema>>
  readonly patternProperties?: Readonly<Record<string, JsonSchema>>
  readonly additionalProperties?: JsonSchema | boolean
  readonly required?: ReadonlyArray<string>
}

const bounds = /^(format|pattern|(min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum)$/

const numberAsText = String.raw`^[+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[Ee][+-]?\d+)?$`

export const indent = (text: string): string => text.replaceAll(/^/gm, "  ")

const objectShape = ({ properties = {}, patternProperties = {}, additionalProperties, required = [] }: JsonSchema) => {
  const fields = [
    ...Object.entries(properties).map(([key, field]) => `${key}${required.includes(key) ? "" : "?"}: ${shape(field)}`),
    ...Object.entries(patternProperties).map(([pattern, field]) => `[/${pattern}/]: ${shape(field)}`),
    ...(typeof additionalProperties === "object" ? [`[key]: ${shape(additionalProperties)}`] : []),
  ]
  return fields.length === 0 ? "{}" : `{\n${indent(fields.toSorted().join("\n"))}\n}`
}

const kindOf = (schema: JsonSchema): string => {
  if (schema.$ref) return schema.$ref.replace(/.*\//, "")
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ")
  if (schema.type === "array") return `Array<${[schema.items ?? {}].flat().map(shape).join(" | ")}>`
  if (schema.type === "object") return objectShape(schema)
  return (schema.anyOf ?? schema.oneOf)?.map(shape).join(" | ") ?? schema.type ?? "unknown"
}

/** A JSON Schema, written much as a TypeScript type: one field a line, and no descriptions. */
export const shape = (schema: JsonSchema): string => {
  if (schema.pattern === numberAsText) return "number as text"
  const limits = [schema, ...(schema.allOf ?? [])].flatMap(Object.entries).filter(([keyword]) => bounds.test(keyword))
  return `${kindOf(schema)}${limits.length === 0 ? "" : `(${limits.map((limit) => limit.join(" ")).join(", ")})`}`
}

/** Named schemas, by name. */
export const namedShapes = (schemas: Readonly<Record<string, JsonSchema>> = {}): Array<string> =>
  Object.entries(schemas)
    .map(([name, schema]) => `${name} = ${shape(schema)}`)
    .toSorted()
