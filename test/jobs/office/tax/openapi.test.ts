import { existsSync, readFileSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer, Redacted } from "effect"
import { FetchHttpClient } from "effect/http"
import { parse } from "yaml"
import { M2mSimulator } from "../../../../src/jobs/office/simulators/m2m.ts"
import { M2mClient } from "../../../../src/jobs/office/tax/m2m-client.ts"

const folder = new URL("../../../../../shared/nav/m2m/", import.meta.url)
if (!existsSync(folder)) console.warn("Skipping the check against NAV's OpenAPI files: ../shared/nav/m2m is absent.")

interface Node {
  readonly [key: string]: Node
}

const text = (leaf: unknown) => leaf as string
const list = (node: Node | undefined): Array<Node> => Object.values(node ?? {})

const resolve = (spec: Node, node: Node): Node =>
  node.$ref
    ? text(node.$ref)
        .split("/")
        .slice(1)
        .reduce((parent, key) => parent[key]!, spec)
    : node

const partsOf = (spec: Node, schema: Node): Array<Node> => {
  const own = resolve(spec, schema)
  return [own, ...list(own.allOf).flatMap((part) => partsOf(spec, part))]
}

/** Also refuses fields that the schema does not name, which is how a misspelt one would show. */
const expectToFit = (spec: Node, schema: Node | undefined, value: unknown, path: string): void => {
  expect(schema, path).toBeDefined()
  const parts = partsOf(spec, schema!)
  const { type = "object", items, enum: choices } = parts[0]!
  if (Array.isArray(value)) return value.forEach((item) => expectToFit(spec, items, item, path))
  expect(typeof value, path).toBe(text(type).replace("integer", "number"))
  if (choices) expect(choices, path).toContain(value)
  if (typeof value !== "object" || value === null) return
  expect(Object.keys(value), path).toEqual(expect.arrayContaining(parts.flatMap((part) => list(part.required))))
  const properties: Node = Object.assign({}, ...parts.map((part) => part.properties))
  for (const [name, field] of Object.entries(value)) expectToFit(spec, properties[name], field, `${path}.${name}`)
}

it.live.skipIf(!existsSync(folder))("the client's requests and the simulator's replies fit NAV's OpenAPI files", () =>
  Effect.gen(function* () {
    const exchanges: Array<{ request: Request; sent: string; reply: unknown }> = []
    const recording: typeof fetch = async (input, init) => {
      const request = new Request(input, init)
      const sent = await request.clone().text()
      const response = await fetch(request)
      exchanges.push({ request, sent, reply: await response.clone().json() })
      return response
    }
    const nav = yield* M2mSimulator.start()
    const missingReturns = [{ form: "2565", name: "ÁFA", period: "2511", due: "2025-12-20" }]
    nav.setTaxpayer("12892312", { owed: "1", arrears: "2", missingReturns })
    const { nonce, keyFirstHalf, ...credentials } = nav.addUser("accountant")
    yield* Effect.gen(function* () {
      const client = yield* M2mClient
      const login = Redacted.make(credentials)
      const secondHalf = yield* client.redeemNonce(login, Redacted.make(nonce))
      const signer = { login, key: Redacted.make(keyFirstHalf + Redacted.value(secondHalf)) }
      yield* client.activate(signer)
      for (const query of [client.taxAccount, client.missingReturns, client.taxDebt]) yield* query(signer, "12892312")
    }).pipe(
      Effect.provide(Layer.provide(M2mClient.layer, FetchHttpClient.layer)),
      Effect.provideService(FetchHttpClient.Fetch, recording),
      Effect.provide(ConfigProvider.layer(ConfigProvider.fromUnknown({ NAV_M2M_BASE_URL: nav.url }))),
    )

    expect(exchanges).toHaveLength(7)
    for (const { request, sent, reply } of exchanges) {
      const { pathname, searchParams } = new URL(request.url)
      const file = request.method === "POST" ? "NAVGOVHU-m2m_common-1.1.yaml" : "NAVGOVHU-m2m_adozo-1.0.yaml"
      const spec: Node = parse(readFileSync(new URL(file, folder), "utf8"))
      const base = new URL(text(list(spec.servers)[0]!.url)).pathname
      const path = pathname.replace(base, "/").replace("12892312", "{adolanyAzonosito}")
      const operation = spec.paths![path]![request.method.toLowerCase()]!
      const schemaOf = (message: Node) => resolve(spec, message).content!["application/json"]!.schema
      for (const parameter of list(operation.parameters).filter(({ required }) => required)) {
        const given = text(parameter.in) === "header" ? request.headers : searchParams
        expect(given.has(text(parameter.name)), `${path} ${text(parameter.name)}`).toBe(true)
      }
      if (operation.requestBody) expectToFit(spec, schemaOf(operation.requestBody), JSON.parse(sent), path)
      expectToFit(spec, schemaOf(operation.responses!["200"]!), reply, path)
    }
  }),
)
