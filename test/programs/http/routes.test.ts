import { request } from "node:http"
import { expect, onTestFinished, test } from "vitest"
import { makeProjectOnAnyDatabase } from "../../support/binary.ts"

const credentials = {
  none: undefined,
  wrong: "guess",
  cronSecret: "cron-secret-value",
  readToken: "read-token-value",
  adminToken: "admin-token-value",
}

/**
 * Some handlers call outside services, so none that changes anything may run. Such a request announces a body past
 * every limit, which is checked after the token and before the handler: 413 means that the caller was let in.
 */
const statusOf = (url: string, method: string, token: string | undefined) =>
  new Promise<number>((resolve, reject) => {
    const headers = {
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(method !== "GET" && { "content-length": 2 ** 40 }),
    }
    const sent = request(url, { method, headers, agent: false }, (response) => {
      resolve(response.statusCode ?? 0)
      sent.destroy()
    })
    sent.on("error", reject).flushHeaders()
  })

const allowedOn = (method: string, path: string, isPublic: boolean) => {
  if (isPublic) return Object.keys(credentials)
  if (path.startsWith("/cron/")) return ["cronSecret", "adminToken"]
  if (path === "/api/v1/doctor") return ["adminToken"]
  return method === "GET" ? ["readToken", "adminToken"] : ["adminToken"]
}

test("every route in the OpenAPI document, the packs' included, opens only to the credentials that it should", async () => {
  const project = await makeProjectOnAnyDatabase()
  onTestFinished(project.remove)
  const { url } = await project.serve([], {
    CRONQUEUE_ADMIN_TOKEN: credentials.adminToken,
    CRONQUEUE_READ_TOKEN: credentials.readToken,
    CRONQUEUE_SECRET: credentials.cronSecret,
  })
  const { paths } = (await (await fetch(`${url}/api/v1/openapi.json`)).json()) as {
    paths: Record<string, Record<string, { security: Array<object>; "x-scope"?: { kind: string } }>>
  }
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(["/cron/tick", "/api/v1/companies", "/api/v1/plugins"]))

  for (const [path, operations] of Object.entries(paths)) {
    for (const [name, { security, "x-scope": scope }] of Object.entries(operations)) {
      const method = name.toUpperCase()
      const route = `${method} ${path}`
      const admitted = []
      for (const [credential, token] of Object.entries(credentials)) {
        const status = await statusOf(new URL(path.replaceAll(/\{\w+\}/g, "999"), url).href, method, token)
        if (status === 401 || status === 403) continue
        expect(method === "GET" ? [200, 400, 404] : [413], route).toContain(status)
        admitted.push(credential)
      }
      expect(admitted, route).toEqual(allowedOn(method, path, scope?.kind === "public"))
      const documented = security.flatMap(Object.keys).filter((scheme) => scheme in credentials)
      expect(documented, route).toEqual(admitted.includes("none") ? [] : admitted)
    }
  }
})
