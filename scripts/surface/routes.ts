import { binary } from "../../src/binary/binary.ts"
import { engineApi } from "../../src/programs/http/modules.ts"
import { openApiDocument } from "../../src/programs/http/openapi.ts"
import { indent, type JsonSchema, namedShapes, shape } from "./shape.ts"

interface Body {
  readonly content?: Readonly<Record<string, { readonly schema?: JsonSchema }>>
}

interface Operation {
  readonly operationId: string
  readonly "x-scope"?: { readonly kind: string; readonly role: string; readonly feature?: string }
  readonly security: ReadonlyArray<object>
  readonly parameters: ReadonlyArray<{ name: string; in: string; required: boolean; schema: JsonSchema }>
  readonly requestBody?: Body
  readonly responses: Readonly<Record<string, Body>>
}

interface Document {
  readonly paths: Readonly<Record<string, Readonly<Record<string, Operation>>>>
  readonly components: { readonly schemas: Readonly<Record<string, JsonSchema>> }
}

const bodyShape = ({ content }: Body) =>
  Object.entries(content ?? {})
    .map(([type, { schema = {} }]) => (type === "application/json" ? shape(schema) : `${type} ${shape(schema)}`))
    .join(" or ") || "empty"

/** What users may call has a line of its own. */
const isSharedSecret = (scheme: string) => scheme !== "personalToken" && scheme !== "session"

const describeOperation = ({ security, "x-scope": scope, parameters, requestBody, responses }: Operation) => [
  `access: ${security.flatMap(Object.keys).filter(isSharedSecret).join(", ") || "anyone"}`,
  ...(scope?.kind === "tenants" || scope?.kind === "shared"
    ? [`users: ${scope.role}${scope.feature ? ` with ${scope.feature}` : ""}, ${scope.kind}`]
    : []),
  ...parameters.map((given) => `${given.in} ${given.name}${given.required ? "" : "?"}: ${shape(given.schema)}`),
  ...(requestBody ? [`body: ${bodyShape(requestBody)}`] : []),
  // Every route has the same errors, which are among the named shapes.
  ...Object.entries(responses).flatMap(([status, body]) => (status < "400" ? `${status}: ${bodyShape(body)}` : [])),
]

/** Every route of the binary's OpenAPI document, with what it takes and gives. */
export const describeRoutes = async (): Promise<Array<string>> => {
  const packs = await Promise.all(binary.packs.map((load) => load()))
  const groups = [...engineApi, ...packs.flatMap(({ api }) => api)].map(({ group }) => group)
  const { paths, components }: Document = JSON.parse(JSON.stringify(openApiDocument(groups, "")))
  const routes = Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(
      ([method, operation]) =>
        `${path} ${method.toUpperCase()} (${operation.operationId})\n${indent(describeOperation(operation).join("\n"))}`,
    ),
  )
  return [...routes.toSorted(), "", ...namedShapes(components.schemas)]
}
