import { Predicate } from "effect"
import { HttpApi, type HttpApiGroup, OpenApi } from "effect/http-api"
import { type Audience, audienceOf } from "./api/group.ts"
import { type Endpoint, scopeOf } from "./api/scope.ts"
import { sessionCookie } from "./endpoint/origin.ts"

const securitySchemes = {
  adminToken: { type: "http", scheme: "bearer", description: "CRONQUEUE_ADMIN_TOKEN: opens everything" },
  readToken: { type: "http", scheme: "bearer", description: "CRONQUEUE_READ_TOKEN: opens what changes nothing" },
  personalToken: {
    type: "http",
    scheme: "bearer",
    description: "A user's token: opens what her role and x-scope allow",
  },
  session: { type: "apiKey", in: "cookie", name: sessionCookie, description: "From POST /api/v1/session: likewise" },
  cronSecret: { type: "http", scheme: "bearer", description: "CRONQUEUE_SECRET: opens /cron/*" },
  cronSecretInAddress: { type: "apiKey", in: "query", name: "secret", description: "CRONQUEUE_SECRET as ?secret=" },
} as const

const schemesFor: Record<Audience, ReadonlyArray<keyof typeof securitySchemes>> = {
  public: [],
  cron: ["cronSecret", "cronSecretInAddress", "adminToken", "personalToken"],
  read: ["readToken", "adminToken", "personalToken", "session"],
  admin: ["adminToken", "personalToken", "session"],
}

const apiOf = (groups: ReadonlyArray<HttpApiGroup.Constraint>) =>
  groups.reduce(
    (all, group) => all.add(group),
    HttpApi.make("cronqueue") as unknown as HttpApi.HttpApi<string, HttpApiGroup.Constraint>,
  )

/** Every endpoint of these groups, by its operation id. */
export const endpointsOf = (groups: ReadonlyArray<HttpApiGroup.Constraint>) => {
  const endpoints = new Map<unknown, Endpoint>()
  HttpApi.reflect(apiOf(groups), {
    onGroup: () => {},
    onEndpoint: ({ group, endpoint }) => endpoints.set(`${group.identifier}.${endpoint.identifier}`, endpoint),
  })
  return endpoints
}

/** The OpenAPI document of these groups, with each route's tokens and scope as the guard enforces them. */
export const openApiDocument = (groups: ReadonlyArray<HttpApiGroup.Constraint>, mountPath: string) => {
  const document = OpenApi.fromApi(apiOf(groups))
  const endpoints = endpointsOf(groups)
  const secured = (item: unknown) => {
    if (!Predicate.hasProperty(item, "operationId")) return item
    const endpoint = endpoints.get(item.operationId)
    const schemes = schemesFor[endpoint ? audienceOf(endpoint) : "admin"]
    return { ...item, security: schemes.map((scheme) => ({ [scheme]: [] })), "x-scope": endpoint && scopeOf(endpoint) }
  }
  return {
    ...document,
    info: { title: "cronqueue", version: "1" },
    servers: [{ url: mountPath || "/" }],
    paths: Object.fromEntries(
      Object.entries(document.paths).map(([path, operations]) => [
        path,
        Object.fromEntries(Object.entries(operations).map(([method, operation]) => [method, secured(operation)])),
      ]),
    ),
    components: { ...document.components, securitySchemes },
  }
}
