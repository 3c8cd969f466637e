import { request } from "node:http"
import { text } from "node:stream/consumers"
import type { Answer, Case } from "./case.ts"
import {
  companiesFile,
  densePayload,
  exactPayload,
  filled,
  fullJobs,
  growingPayload,
  MiB,
  pluginManifest,
  times,
  workbookOfNumbers,
} from "./shapes.ts"

const json = "application/json"

interface Sent {
  readonly body: Buffer
  readonly contentType?: string
  /** Default: the body's. Null sends it in chunks. */
  readonly length?: number | null
}

/** `route` is a method and a path. The server may answer before it has read the whole body. */
const send = (url: string, route: string, { body, contentType = json, length = body.length }: Sent) =>
  new Promise<Answer>((resolve) => {
    const [method, path] = route.split(" ")
    const headers = { "content-type": contentType, ...(length !== null && { "content-length": length }) }
    const sending = request(`${url}${path}`, { method, headers, agent: false }, (response) => {
      const status = response.statusCode ?? 0
      void text(response)
        .then(
          (message): Answer => ({ outcome: status < 300 ? "finished" : status < 500 ? "refused" : "broke", message }),
          (error: unknown): Answer => ({ outcome: "broke", message: String(error) }),
        )
        .then(resolve)
        .finally(() => sending.destroy())
    })
    sending.on("error", (error) => resolve({ outcome: "broke", message: String(error) }))
    sending.write(body)
    if (length === null || length === body.length) sending.end()
  })

type Operations = Record<string, { readonly requestBody?: { readonly content: Record<string, unknown> } }>

/** Every route that takes a body, from the server's own description, with the limit that its refusal names. */
const routesWithBodies = async (url: string) => {
  const { paths } = (await (await fetch(`${url}/api/v1/openapi.json`)).json()) as { paths: Record<string, Operations> }
  const routes = []
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { requestBody }] of Object.entries(operations)) {
      if (requestBody === undefined) continue
      const route = `${method.toUpperCase()} ${path.replaceAll(/\{\w+\}/g, "1")}`
      const answer = await send(url, route, { body: Buffer.from(" "), length: 2 ** 40 })
      const limit = Number(/limit of (\d+) bytes/.exec("message" in answer ? answer.message : "")?.[1])
      if (Number.isNaN(limit)) throw new Error(`${route} names no limit: ${JSON.stringify(answer)}`)
      routes.push({ route, limit, contentType: Object.keys(requestBody.content)[0] ?? json })
    }
  }
  return routes
}

export async function routeCases(url: string): Promise<Case[]> {
  const one = (
    expected: Case["expected"],
    route: string,
    what: string,
    make: () => string | Sent | Promise<Sent>,
    copies = 1,
  ): Case => ({
    name: `${route}: ${what}`,
    expected,
    prepare: async () => {
      const made = await make()
      const sent = typeof made === "string" ? { body: Buffer.from(made) } : made
      return async () => {
        const answers = await Promise.all(Array.from({ length: copies }, () => send(url, route, sent)))
        return answers.find(({ outcome }) => outcome !== expected) ?? answers[0]!
      }
    },
  })

  const onEveryRoute = (await routesWithBodies(url)).flatMap(({ route, limit, contentType }) => [
    one("refused", route, "a byte past its limit", () => ({ body: Buffer.from(" "), length: limit + 1, contentType })),
    ...(contentType !== json
      ? []
      : [
          one("refused", route, "the same in chunks", () => ({ body: Buffer.alloc(limit + 1, " "), length: null })),
          one("refused", route, "all [", () => "[".repeat(limit)),
          one("refused", route, "all {}", () => filled('{"a":[', "{}", "]}", limit)),
          one("refused", route, "all 1.0", () => filled('{"a":[', "1.0", "]}", limit)),
          one("refused", route, "one text", () => `"${"x".repeat(limit - 2)}"`),
        ]),
  ])

  const tiny = '{"type":"work"}'
  const lists = [
    ["POST /api/v1/jobs/bulk", '{"jobs":['],
    ["POST /api/v1/batches", '{"name":"large","items":['],
  ].flatMap(([route = "", head = ""]) => {
    const list = (jobs: string[]) => `${head}${jobs.join(",")}]}`
    const ofPayload = (payload: string) => filled(head, `{"type":"work","payload":${payload}}`, "]}", 64 * MiB)
    return [
      one("refused", route, "11 MB of [ in its list", () => head + "[".repeat(11 * MiB)),
      one("refused", route, "2,000,000 jobs", () => list(times(2_000_000, () => tiny))),
      one("refused", route, "500,001 jobs", () => list(times(500_001, () => tiny))),
      // The spaces keep each slice of the list within the limit on what its own numbers may add.
      one("refused", route, "numbers that are 500 MB written out", () => ofPayload(growingPayload.padEnd(140_000))),
      one("finished", route, "500,000 jobs in 64 MB", () => list(fullJobs(500_000, 134, head[2]!))),
      one("finished", route, "64 MB of dense payloads", () => ofPayload(densePayload)),
    ]
  })

  const job = (payload: string) => `{"type":"work","payload":${payload}}`
  const nested = (levels: number) => job("[".repeat(levels) + "]".repeat(levels))
  const ids = (count: number) => `{"ids":[${times(count, (index) => String(1e12 + index)).join(",")}]}`
  const names = (count: number) => times(count, (index) => `"${100_000 + index}"`).join(",")
  const plugin = (bytes: number) => {
    const files = { "manifest.json": pluginManifest, "assets/large": "x".repeat(bytes - pluginManifest.length) }
    return JSON.stringify({ files }, (_, value: unknown) => (typeof value === "string" ? btoa(value) : value))
  }
  const csv = (file: string) => JSON.stringify({ csv: file })
  const badRows = (columns: number, rows: number) =>
    csv(`name,tax_number${",a".repeat(columns - 2)}${"\na".repeat(rows)}`)
  const workbook = (what: string, rows: number, lastCell?: string) =>
    one("refused", "POST /api/v1/companies/upload", what, async () => ({
      body: Buffer.from(await workbookOfNumbers(rows, lastCell)),
      contentType: "application/octet-stream",
    }))
  const [jobs, bulk, companies] = ["POST /api/v1/jobs", "POST /api/v1/jobs/bulk", "POST /api/v1/companies/import"]
  return [
    ...onEveryRoute,
    ...lists,
    one("finished", bulk, "64 MB of exact numbers", () => filled('{"jobs":[', job(exactPayload), "]}", 64 * MiB)),
    one("finished", "GET /api/v1/jobs?limit=1000", "a page of those exact numbers", () => ""),
    one(
      "finished",
      bulk,
      "six of 64 MB at once",
      () => filled('{"jobs":[', job(`"ő${"x".repeat(9000)}"`), "]}", 64 * MiB),
      6,
    ),
    one("finished", jobs, "40 dense payloads at once", () => job(densePayload), 40),
    one("finished", jobs, "a payload of 1 MB", () => job(`"${"x".repeat(MiB - 2)}"`)),
    one("refused", jobs, "a byte more", () => job(`"${"x".repeat(MiB - 1)}"`)),
    one("finished", jobs, "64 levels", () => nested(64)),
    one("refused", jobs, "65 levels", () => nested(65)),
    one("refused", jobs, "numbers that are 50 MB written out", () => job(filled("[", "1e300", "]", MiB))),
    one("finished", "POST /api/v1/jobs/cancel", "10,000 ids", () => ids(10_000)),
    one("refused", "POST /api/v1/jobs/cancel", "10,001 ids", () => ids(10_001)),
    one("finished", "POST /api/v1/groups/large/add", "10,000 tenants", () => `{"tenants":[${names(10_000)}]}`),
    one(
      "finished",
      "POST /api/v1/schedules",
      "a dense payload",
      () => `{"key":"a","cron":"@yearly",${job(densePayload).slice(1)}`,
    ),
    one("finished", companies, "1,000,000 characters", () => csv(companiesFile(1_000_000))),
    one("refused", companies, "a character more", () => csv(companiesFile(1_000_001))),
    one("finished", companies, "16,384 columns over 10,000 bad rows", () => badRows(16_384, 10_000)),
    one("refused", companies, "a column more", () => badRows(16_385, 10_000)),
    one("refused", companies, "a bad row more", () => badRows(16_384, 10_001)),
    one("refused", companies, "a wide header over bad rows", () => badRows(250_000, 249_000)),
    one("refused", companies, "499,000 bad rows", () => badRows(2, 499_000)),
    one("refused", companies, "499,000 rows and no header", () => csv(`a,;|\t${"\na".repeat(499_000)}`)),
    workbook("a workbook of 8 MB with no header", 85_000),
    workbook("a workbook past 8 MB", 85_500),
    workbook("a workbook of 2,000,000 cells with no header", 1, "C499990"),
    workbook("a workbook past 2,000,000 cells", 1, "C500001"),
    one("finished", "POST /api/v1/documents?name=large.bin", "50 MB", () => ({
      body: Buffer.alloc(50 * MiB, "x"),
      contentType: "application/octet-stream",
    })),
    one("finished", "POST /api/v1/plugins", "50 MB unpacked", () => plugin(50 * MiB)),
    one("refused", "POST /api/v1/plugins", "a byte more", () => plugin(50 * MiB + 1)),
  ]
}
