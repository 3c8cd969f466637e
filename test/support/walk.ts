import { expect } from "vitest"

interface JsonSchema {
  readonly $ref?: string
  readonly type?: string
  readonly enum?: ReadonlyArray<unknown>
  readonly anyOf?: ReadonlyArray<JsonSchema>
  readonly items?: JsonSchema
  readonly required?: ReadonlyArray<string>
  readonly properties?: Readonly<Record<string, JsonSchema>>
  readonly format?: string
}

interface Operation {
  readonly "x-scope"?: { readonly kind: string; readonly role: string; readonly feature?: string }
  readonly parameters: ReadonlyArray<{ name: string; in: string; required?: boolean; schema: JsonSchema }>
  readonly requestBody?: { readonly content: Readonly<Record<string, { readonly schema?: JsonSchema }>> }
}

interface Document {
  readonly paths: Readonly<Record<string, Readonly<Record<string, Operation>>>>
  readonly components: { readonly schemas: Readonly<Record<string, JsonSchema>> }
}

type Headers = Readonly<Record<string, string>>

export interface Walk {
  readonly url: string
  readonly admin: Headers
  readonly users: ReadonlyArray<{
    readonly role: "operator" | "viewer"
    readonly features?: ReadonlyArray<string>
    readonly headers: Headers
  }>
  /** A tenant and a group that none of the users holds. */
  readonly stranger: { readonly tenant: string; readonly group: string }
  /** Text that is only in such tenants' data. */
  readonly traces: RegExp
}

const send = async (url: string, headers: Headers, method = "GET", body?: string, type = "application/json") => {
  const response = await fetch(url, {
    method,
    redirect: "manual",
    headers: { ...headers, ...(body !== undefined && { "content-type": type }) },
    ...(body !== undefined && { body }),
  })
  const isStream = response.headers.get("content-type")?.includes("event-stream")
  return { status: response.status, text: isStream ? String(await response.body?.cancel()) : await response.text() }
}

const namesTenant = /^(tenants?|company|companies|companyId)$/
const daysFromNow = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString()

/** Makes the least input that a schema takes. With `aimed`, every field that can name a tenant names the stranger. */
const inputsOf = ({ components }: Document, { stranger }: Walk, aimed: boolean) => {
  const isWanted = (name: string, required: boolean) =>
    required || (aimed && (namesTenant.test(name) || name === "group"))
  const valueOf = (name: string, schema: JsonSchema): unknown => {
    if (schema.$ref) return valueOf(name, components.schemas[schema.$ref.split("/").at(-1)!]!)
    if (schema.anyOf) return valueOf(name, schema.anyOf[0]!)
    if (schema.enum) return schema.enum.at(-1)
    if (schema.type === "array") return [valueOf(name, schema.items ?? {})]
    if (schema.type === "object") {
      const fields = Object.entries(schema.properties ?? {}).filter(([field]) =>
        isWanted(field, schema.required?.includes(field) ?? false),
      )
      return Object.fromEntries(fields.map(([field, inner]) => [field, valueOf(field, inner)]))
    }
    if (schema.type !== "string") return schema.type === "boolean" ? false : 1
    if (namesTenant.test(name)) return stranger.tenant
    if (name === "group") return stranger.group
    if (name === "from" || name === "to")
      return daysFromNow(name === "from" ? -20 : -1).slice(0, schema.format === "date-time" ? undefined : 10)
    // Whatever takes this for an address reaches only this machine.
    return /(id|page|number)$/i.test(name) ? "1" : "127.0.0.1"
  }
  return { isWanted, valueOf }
}

/** The ids of the stranger's rows in the list that a route's `{id}` comes from, as an administrator sees them. */
const strangersIds = async ({ url, admin, stranger }: Walk, document: Document, path: string) => {
  const list = /^([^{]*)\/\{id\}/.exec(path)?.[1]
  const parameters = list === undefined ? undefined : document.paths[list]?.["get"]?.parameters
  if (parameters === undefined) return []
  const filter = parameters.find(({ name }) => namesTenant.test(name))
  const { text } = await send(`${url}${list}${filter ? `?${filter.name}=${stranger.tenant}` : ""}`, admin)
  const answer: Array<{ id: unknown }> | { items?: Array<{ id: unknown }> } = JSON.parse(text)
  const rows = (Array.isArray(answer) ? answer : (answer.items ?? [])).filter((row) =>
    JSON.stringify(row).includes(`"${stranger.tenant}"`),
  )
  return [...new Set([rows.at(0), rows.at(-1)].flatMap((row) => (row ? String(row.id) : [])))]
}

/**
 * Calls every route of the OpenAPI document as each user, plainly and aimed at another tenant, and fails on a route with
 * no scope, a caller that its scope keeps out, a trace of that tenant, or a row of it that is found.
 * Gives the GET routes at which an administrator does see a trace, which shows that there was something to find.
 */
export async function walkRoutes(walk: Walk): Promise<ReadonlyArray<string>> {
  const { url, admin, users, stranger, traces } = walk
  const document: Document = JSON.parse((await send(`${url}/api/v1/openapi.json`, {})).text)
  const routes = Object.entries(document.paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
  )
  const unscoped = routes.filter((route) => !route["x-scope"]).map(({ method, path }) => `${method} ${path}`)
  expect.soft(unscoped, "routes that declare no scope").toEqual([])

  const telling = new Set<string>()
  for (const { path, method, parameters, requestBody, "x-scope": scope } of routes) {
    // Signing out would end the walk.
    if (scope === undefined || (method === "DELETE" && path === "/api/v1/session")) continue
    const ids = scope.kind === "tenants" ? await strangersIds(walk, document, path) : []
    const namesStranger =
      ids.length > 0 || parameters.some((given) => given.in === "path" && namesTenant.test(given.name))
    const requests = [false, true].flatMap((aimed) =>
      (ids.length > 0 ? ids : [undefined]).map((id) => {
        const { isWanted, valueOf } = inputsOf(document, walk, aimed)
        const given = parameters.filter(({ name, required = false }) => isWanted(name, required))
        const values = new Map<string, string>(
          given.map(({ name, schema }) => [name, String((name === "id" && id) || valueOf(name, schema))]),
        )
        const query = given.filter((one) => one.in === "query").map(({ name }) => `${name}=${values.get(name)}`)
        const address = `${path.replaceAll(/\{(\w+)\}/g, (_, name: string) => values.get(name)!)}?${query.join("&")}`
        const [type, content] = Object.entries(requestBody?.content ?? {})[0] ?? []
        return { address, type, body: content && JSON.stringify(valueOf("", content.schema ?? {})) }
      }),
    )

    for (const { address, body, type } of new Map(requests.map((one) => [JSON.stringify(one), one])).values()) {
      // A refusal may repeat what was asked for.
      const sent = [stranger.tenant, stranger.group].filter((name) => `${address}${body}`.includes(name))
      const withoutEcho = (text: string) => sent.reduce((rest, name) => rest.replaceAll(name, ""), text)
      if (
        method === "GET" &&
        scope.kind === "tenants" &&
        traces.test(withoutEcho((await send(url + address, admin)).text))
      )
        telling.add(path.replace("/api/v1", ""))

      for (const { role, features = [], headers } of users) {
        const { status, text } = await send(url + address, headers, method, body, type)
        const what = `${method} ${address} ${body ?? ""} as ${role}: ${status} ${text.slice(0, 300)}`
        const isKeptOut =
          scope.kind === "admin" ||
          (scope.kind !== "public" && role === "viewer" && scope.role === "operator") ||
          (scope.feature !== undefined && !features.includes(scope.feature))
        if (isKeptOut) expect.soft(status, what).toBe(403)
        else if (namesStranger) expect.soft(method === "GET" ? [404] : [400, 404], what).toContain(status)
        else expect.soft(status, what).toBeLessThan(500)
        expect.soft(traces.exec(withoutEcho(text))?.[0], what).toBeUndefined()
      }
    }
  }
  return [...telling]
}

/** Reads the event stream. `until` gives all that has come, once that matches or the stream has ended. */
export async function followEvents(url: string, headers: Headers) {
  const reader = (await fetch(`${url}/api/v1/events`, { headers }))
    .body!.pipeThrough(new TextDecoderStream())
    .getReader()
  let received = ""
  const until = async (pattern?: RegExp) => {
    while (!pattern?.test(received)) {
      const { done, value } = await reader.read()
      if (done) break
      received += value
    }
    return received
  }
  await until(/Connected/)
  return { until, close: () => reader.cancel() }
}
