import { Predicate } from "effect"
import { HttpApi, type HttpApiGroup, OpenApi } from "effect/http-api"
import { type Audience, audienceOf } from "./api/group.ts"

const securitySchemes = {
  adminToken: { type: "http", scheme: "bearer", description: "CRONQUEUE_ADMIN_TOKEN: opens everything" },
  readToken: { type: "http", scheme: "bearer", description: "CRONQUEUE_READ_TOKEN: opens what changes nothing" },
  cronSecret: { type: "http", scheme: "bearer", description: "CRONQUEUE_SECRET: opens /cron/*" },
  cronSecretInAddress: { type: "apiKey", in: "query", name: "secret", description: "CRONQUEUE_SECRET as ?secret=" },
} as const

const schemesFor: Record<Audience, ReadonlyArray<keyof typeof securitySchemes>> = {
  public: [],
  cron: ["cronSecret", "cronSecretInAddress", "adminToken"],
  read: ["readToken", "adminToken"],
  admin: ["adminToken"],
}

/** The OpenAPI document of these groups, with each route's tokens as the guard enforces them. */
export const openApiDocument = (groups: ReadonlyArray<HttpApiGroup.Constraint>, mountPath: string) => {
  const api = groups.reduce(
    (all, group) => all.add(group),
    HttpApi.make("cronqueue") as unknown as HttpApi.HttpApi<string, HttpApiGroup.Constraint>,
  )
  const document = OpenApi.fromApi(api)
  const audiences = new Map<unknown, Audience>()
  HttpApi.reflect(api, {
    onGroup: () => {},
    onEndpoint: ({ group, endpoint }) =>
      audiences.set(`${group.identifier}.${endpoint.identifier}`, audienceOf(endpoint)),
  })
  const secured = (item: unknown) =>
    Predicate.hasProperty(item, "operationId")
      ? {
          ...item,
          security: schemesFor[audiences.get(item.operationId) ?? "admin"].map((scheme) => ({ [scheme]: [] })),
        }
      : item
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
