import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Clock, Data, Effect, Layer, Option, Scope, Semaphore } from "effect"
import { HttpRouter, HttpServerRequest, HttpServerResponse } from "effect/http"
import { createServer } from "node:http"
import { memoryFiles } from "../context/memory-files.ts"
import type { LogLine } from "../shared/contract.ts"
import { describeFault, PluginNotFound } from "../shared/errors.ts"
import { checkPackage, type Package } from "../package/check.ts"
import { digestOf, readPath } from "../package/read.ts"
import { missingExport } from "../code/invoke.ts"
import { type Code, openCode } from "../code/modules.ts"
import { containing } from "../code/strays.ts"
import { asText } from "../code/text.ts"
import { type Bench, migrateForDevelopment, runOnBench } from "./workbench.ts"

/** How to start the development server. */
export interface DevOptions {
  /** The plugin's folder. */
  readonly path: string
  readonly port: number
  /** Whether to load the sample data in `migrations/dev`. */
  readonly fixtures: boolean
}

class Refusal extends Data.TaggedError("Refusal")<{ readonly status: number; readonly message: string }> {}

const isDate = (text: string) => /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text)

const isLocalOrigin = (origin: string) => /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/.test(origin)

/** Gives the folder's package and code as they are now, loading and migrating again only after a change. */
const makeReloader = Effect.fnUntraced(function* ({ path, fixtures }: DevOptions) {
  const scope = yield* Effect.scope
  let last: { readonly digest: string; readonly pkg: Package; readonly code: Code } | undefined
  const reload = Effect.gen(function* () {
    const files = yield* readPath(path)
    const digest = digestOf(files)
    if (last?.digest === digest) return last
    const pkg = yield* checkPackage(files)
    for (const warning of pkg.warnings) yield* Effect.logWarning(describeFault(warning))
    for (const name of yield* migrateForDevelopment(pkg, fixtures ? path : undefined))
      yield* Effect.log(`Migrated ${name}`)
    if (last !== undefined) yield* Effect.log("Reloaded the plugin")
    return (last = { digest, pkg, code: yield* Scope.provide(openCode(files), scope) })
  })
  return Semaphore.withPermit(yield* Semaphore.make(1), reload)
})

const routes = Effect.fnUntraced(function* (options: DevOptions) {
  const current = yield* makeReloader(options)
  const services = yield* Effect.context<Effect.Services<typeof current>>()
  const print = (line: string) => void Effect.runForkWith(services)(Effect.log(line))
  const files = memoryFiles()
  const { manifest } = (yield* current).pkg
  yield* Effect.log(`Jobs of ${manifest.id}: ${manifest.scheduledJobs.map(({ id }) => id).join(", ") || "none"}`)

  const findJob = Effect.fnUntraced(function* (id: string) {
    const { pkg, code } = yield* Effect.mapError(current, ({ message }) => new Refusal({ status: 500, message }))
    const jobs = pkg.manifest.scheduledJobs
    const job = jobs.find((job) => job.id === id)
    if (job === undefined) {
      const { message } = new PluginNotFound({ plugin: pkg.manifest.id, job: id, known: jobs.map((job) => job.id) })
      return yield* new Refusal({ status: 404, message })
    }
    const handler = yield* Effect.tryPromise({
      try: () =>
        containing(
          (error) => print(`Uncaught: ${asText(error)}`),
          () => code.find(job.handler),
        ),
      catch: (cause) => new Refusal({ status: 500, message: asText(cause) }),
    })
    if (handler === undefined) return yield* new Refusal({ status: 500, message: missingExport(code, job.handler) })
    return { pkg, code, job }
  })

  const run = Effect.gen(function* () {
    const { origin } = (yield* HttpServerRequest.HttpServerRequest).headers
    if (origin !== undefined && !isLocalOrigin(origin)) {
      return yield* new Refusal({ status: 403, message: "Only pages on localhost may run jobs" })
    }
    const today = Option.map(Option.fromUndefinedOr((yield* HttpServerRequest.ParsedSearchParams).today), String)
    if (Option.exists(today, (text) => !isDate(text))) {
      return yield* new Refusal({ status: 400, message: "today must be a real date, written YYYY-MM-DD" })
    }
    const target = yield* findJob((yield* HttpRouter.params).jobId ?? "")
    const prefix = `[Scheduler] ${target.pkg.manifest.id}/${target.job.id}:`
    const logs: Array<LogLine> = []
    const bench: Bench = {
      files,
      devMode: true,
      onLog: (line) => {
        logs.push(line)
        print(`${prefix} ${line.message}`)
      },
      onEmail: ({ to, subject, text }) => print(`E-mail to ${to.join(", ")}: ${subject}\n${text}`),
      onNotification: ({ userIds, title, message }) =>
        print(`Notification to ${userIds.join(", ")}: ${asText(title)}: ${asText(message)}`),
    }
    const start = yield* Clock.currentTimeMillis
    const ending = yield* runOnBench(target, bench, Option.isSome(today) ? { today: today.value } : {})
    const tail = { logs, durationMs: (yield* Clock.currentTimeMillis) - start }
    return ending.status === "success"
      ? HttpServerResponse.jsonUnsafe({ success: true, result: ending.result, ...tail })
      : HttpServerResponse.jsonUnsafe({ success: false, error: ending.error, ...tail }, { status: 500 })
  }).pipe(
    Effect.catchTag("Refusal", ({ status, message }) =>
      Effect.succeed(HttpServerResponse.jsonUnsafe({ success: false, error: message }, { status })),
    ),
    Effect.provideContext(services),
  )
  return HttpRouter.add("POST", "/api/jobs/:jobId/run", run)
})

/** The development server: it runs a folder's jobs on request, with the code as it is at that moment. */
export const devServer = (options: DevOptions) =>
  Layer.unwrap(
    Effect.map(routes(options), (app) => HttpRouter.serve(app, { disableLogger: true, disableListenLog: true })),
  ).pipe(
    Layer.provideMerge(
      NodeHttpServer.layer(createServer, {
        host: "127.0.0.1",
        port: options.port,
        gracefulShutdownTimeout: "1 second",
      }),
    ),
  )
