import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer } from "effect"
import { HttpRouter, HttpServer } from "effect/http"
import { Http, Telemetry } from "../../../src/http.ts"
import { Engine, Job } from "../../../src/index.ts"
import { call, startServer } from "../../support/api.ts"
import { anyDatabase } from "../../support/databases.ts"

const Report = Job.make("report")
const traceId = "4bf92f3577b34da6a3ce929d0e0e4736"

const collector = Effect.gen(function* () {
  const received: Array<{ path: string | undefined; type: string | undefined; body: string }> = []
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      received.push({ path: request.url, type: request.headers["content-type"], body })
      response.end()
    })
  }).listen(0, "127.0.0.1")
  yield* Effect.addFinalizer(() => Effect.sync(() => server.close().closeAllConnections()))
  yield* Effect.promise(() => once(server, "listening"))
  return { received, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }
})

const telemetry = (environment: Record<string, string>) =>
  Layer.provide(Telemetry.layer, ConfigProvider.layer(ConfigProvider.fromEnv({ env: environment })))

it.live("an endpoint alone exports a run's span, linked to the trace of the request that enqueued it", () =>
  Effect.gen(function* () {
    const { url, received } = yield* collector
    yield* Effect.gen(function* () {
      const server = yield* startServer({ access: {} })
      yield* call(`${server}/api/v1/jobs`, {
        body: { type: "report" },
        headers: { traceparent: `00-${traceId}-00f067aa0ba902b7-01` },
      })
      yield* call(`${server}/cron/tick?secret=s3cret`, { method: "POST" })
    }).pipe(
      Effect.scoped,
      Effect.provide(
        Engine.manual(Report.toLayer(() => Effect.void)).pipe(
          Layer.provide(anyDatabase),
          Layer.provideMerge(telemetry({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" })),
        ),
      ),
    )
    const sent = (path: string) => received.filter((request) => request.path === path).map(({ body }) => body)
    const spans: Array<{ name: string; links?: Array<{ traceId: string }> }> = sent("/v1/traces").flatMap(
      (body) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans,
    )
    expect(spans.find(({ name }) => name.includes("report"))?.links).toMatchObject([{ traceId }])
    const metrics: Array<{ name: string }> = sent("/v1/metrics").flatMap(
      (body) => JSON.parse(body).resourceMetrics[0].scopeMetrics[0].metrics,
    )
    expect(metrics.find(({ name }) => name === "cronqueue_runs_total")).toMatchObject({ sum: { isMonotonic: true } })
    expect(JSON.stringify(received)).not.toContain("s3cret")
  }),
)

it.live("the standard's defaults hold: protobuf, and none turns a signal off", () =>
  Effect.gen(function* () {
    const { url, received } = yield* collector
    yield* Effect.void.pipe(
      Effect.withSpan("work"),
      Effect.provide(
        telemetry({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_METRICS_EXPORTER: "none", OTEL_SERVICE_NAME: "billing" }),
      ),
    )
    expect(received).toEqual([
      { path: "/v1/traces", type: "application/x-protobuf", body: expect.stringContaining("billing") },
    ])
  }),
)

it.live("a host's own router does not put the cron secret in its spans", () =>
  Effect.gen(function* () {
    const { url, received } = yield* collector
    const host = HttpRouter.serve(Http.routes({ access: {} }), { disableListenLog: true }).pipe(
      Layer.provideMerge(NodeHttpServer.layerTest),
      Layer.provide(Layer.provide(Engine.client, anyDatabase)),
      Layer.provide(telemetry({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" })),
    )
    yield* Effect.provide(
      HttpServer.addressFormattedWith((server) => call(`${server}/cron/status?secret=s3cret`)),
      host,
    )
    expect(JSON.stringify(received)).toContain("/cron/status")
    expect(JSON.stringify(received).includes("s3cret")).toBe(false)
  }),
)
