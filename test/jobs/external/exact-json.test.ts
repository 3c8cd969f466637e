import * as NodeServices from "@effect/platform-node/NodeServices"
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { FetchHttpClient } from "effect/http"
import { SqlClient } from "effect/sql"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { afterAll } from "vitest"
import { Engine, Job, Jobs, Schedules, Source } from "../../../src/index.ts"
import { loadConfig } from "../../../src/jobs/external/index.ts"
import { call, startServer } from "../../support/api.ts"
import { makeProjectOnAnyDatabase } from "../../support/binary.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { writeFiles } from "../plugins/packages.ts"

// The keys are in the order that jsonb gives them.
const payload = '{"id":1234567890123456789,"net":10.50,"third":0.33333333333333333333}'

const received: Array<string> = []
const receiver = createServer((request, response) => {
  void text(request).then((body) => (received.push(body), response.end(`{"data":${payload}}`)))
})
await once(receiver.listen(0, "127.0.0.1"), "listening")
afterAll(() => receiver.close().closeAllConnections())

const config = `
handlers:
  keep: { command: [sh, -c, 'cat > "$CRONQUEUE_JOB_ID.json"'] }
  echo: { command: [sh, -c, 'printf "{\\"data\\": %s}" "$(cat)" > "$CRONQUEUE_RESULT"'] }
  hook: { url: "http://127.0.0.1:${(receiver.address() as AddressInfo).port}" }
schedules:
  listed: { type: keep, cron: "@yearly", payload: ${payload} }
sources:
  query:
    type: keep
    sql: |
      select 'a' as key, '@yearly' as cron, '${payload}'::jsonb as payload where ';--' <> ''; -- it's over
  program: { type: keep, command: [echo, '[{"key": 9007199254740993, "cron": "@yearly", "payload": ${payload}}]'] }
`

const Typed = Job.make("typed", { payload: Schema.Struct({ id: Schema.Number }) })
const inJavaScript = Layer.merge(
  Typed.toLayer(({ id }) => Effect.succeed(id)),
  Job.make("untyped").toLayer((given) => Effect.succeed(given)),
)

const bySql = (type: string, json: string) =>
  SqlClient.SqlClient.use((sql) =>
    Effect.map(
      sql<{ id: number }>`select cronqueue.enqueue(${type}, ${json}::text::jsonb)::float8 as id`,
      ([row]) => row!.id,
    ),
  )

const api = Effect.map(
  startServer({ access: {} }),
  (url) => (path: string, body?: string) => call(`${url}/api/v1${path}`, { body }),
)

describeOnBoth("a payload's numbers", (database) => {
  const engineIn = (folder = writeFiles({ "cronqueue.yaml": config })) =>
    Effect.provide(
      Layer.unwrap(
        Effect.map(loadConfig(join(folder, "cronqueue.yaml")), (app) => Engine.manual(Layer.merge(app, inJavaScript))),
      ).pipe(Layer.provideMerge([database, NodeServices.layer, FetchHttpClient.layer])),
    )

  it.live("reach a command with every digit, by each way in", () => {
    const folder = writeFiles({ "cronqueue.yaml": config })
    return Effect.gen(function* () {
      const request = yield* api
      const job = `{"type":"keep","payload":${payload},"priority":1.0}`
      yield* bySql("keep", payload)
      yield* request("/jobs", job)
      yield* request("/jobs/bulk", `{"jobs":[${job}]}`)
      yield* request("/batches", `{"name":"batch","items":[${job}],"followUp":${job}}`)
      const { json: set } = yield* request("/schedules", `{"key":"set","cron":"@yearly",${job.slice(1)}`)
      yield* Effect.forEach(["config", "query", "program"], (source) => Source.sync(source))
      for (const schedule of [set.id, "config/listed", "query/a", "program/9007199254740993"]) {
        yield* Schedules.runNow(schedule)
      }
      const large = `[${payload},"${"x".repeat(5000)}"]`
      yield* request("/jobs", `{"type":"keep","payload":${large}}`)
      yield* Engine.tick()

      const { items } = yield* Jobs.list({ type: "keep" })
      const given = items.map(({ id }) => readFileSync(join(folder, `${id}.json`), "utf8").trim())
      expect(given.toSorted()).toEqual([large, ...Array<string>(9).fill(payload)])
      expect((yield* request("/jobs")).text.split(payload)).toHaveLength(11)
      expect((yield* request(`/schedules/${set.id}`)).text).toContain(`"payload":${payload}`)
    }).pipe(engineIn(folder))
  })

  it.live("reach a webhook, and come back in its result", () =>
    Effect.gen(function* () {
      const id = yield* bySql("hook", payload)
      yield* Engine.tick()
      expect(received.at(-1)).toContain(`"payload":${payload}`)
      expect((yield* (yield* api)(`/jobs/${id}`)).text).toContain(`"result":${payload}`)
      expect(yield* Jobs.get(id)).toMatchObject({ payload: { net: 10.5 }, result: { net: 10.5 } })
    }).pipe(engineIn()),
  )

  it.live("count towards a result's limit as they are written", () =>
    Effect.gen(function* () {
      const id = yield* bySql("echo", `[${"1.0,".repeat(4000)}0]`)
      yield* Engine.tick()
      expect((yield* Jobs.get(id)).result).toHaveLength(4001)
    }).pipe(engineIn()),
  )

  it.live("fail a job in JavaScript where one is too long, and spare the jobs beside it", () =>
    Effect.gen(function* () {
      const fine = '{"id":9007199254740992,"net":10.50,"text":"1234567890123456789","third":0.33333333333333333333}'
      const large = `[1e400,"${"x".repeat(5000)}"]`
      const failing = [
        yield* bySql("typed", payload),
        yield* bySql("untyped", payload),
        yield* bySql("untyped", "1e5000"),
      ]
      failing.push((yield* (yield* api)("/jobs", `{"type":"untyped","payload":${large}}`)).json.id)
      const spared = yield* bySql("untyped", fine)
      yield* Engine.tick()
      for (const id of failing) {
        const error = expect.stringMatching(/has the number 1\d{18}.*too large for JavaScript.*Put it in quotes/)
        expect(yield* Jobs.get(id)).toMatchObject({ state: "failed", attempts: 1, error })
      }
      expect((yield* Jobs.get(spared)).result).toEqual(JSON.parse(fine))
    }).pipe(engineIn()),
  )

  it.live("are refused at once where a Schema or another field would get a changed one", () =>
    Effect.gen(function* () {
      const request = yield* api
      for (const [path, body] of [
        ["/jobs", `{"type":"typed","payload":${payload}}`],
        ["/jobs/bulk", `{"jobs":[{"type":"typed","payload":${payload}}]}`],
        ["/schedules", `{"key":"a","cron":"@yearly","type":"typed","payload":${payload}}`],
        ["/schedules", '{"key":1234567890123456789,"cron":"@yearly","type":"keep"}'],
      ] as const) {
        const message = expect.stringContaining("has the number 1234567890123456789")
        expect(yield* request(path, body)).toMatchObject({ status: 400, json: { message } })
      }
      const { json } = yield* request("/jobs", '{"type":"typed","payload":{"id":10.0}}')
      yield* Engine.tick()
      expect((yield* Jobs.get(json.id)).result).toBe(10)
    }).pipe(engineIn()),
  )
})

it("the command line takes and shows every digit of a payload's numbers", async ({ onTestFinished }) => {
  const project = await makeProjectOnAnyDatabase({ "cronqueue.yaml": config, "jobs.jsonl": `{"payload":${payload}}` })
  onTestFinished(() => project.remove())
  await project.json("enqueue", "keep", "--payload", payload)
  await project.json("enqueue", "keep", "--file", "jobs.jsonl")
  await project.json("batches", "create", "batch", "--type", "keep", "--file", "jobs.jsonl")
  expect((await project.run("jobs", "list", "--json")).stdout.replaceAll(/\s/g, "").split(payload)).toHaveLength(4)
  expect((await project.run("jobs", "show", "1")).stdout).toContain(payload)
})
