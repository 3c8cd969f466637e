import { Context, Effect, Layer, Predicate, RcRef, Redacted, References, Result, Stream } from "effect"
import { FetchHttpClient, HttpClient, HttpServer } from "effect/http"
import { HttpApiClient } from "effect/http-api"
import type { SqlClient } from "effect/sql"
import * as Database from "../../../services/database/database.ts"
import * as Migrations from "../../../services/database/migrations.ts"
import { MayOnlyRead } from "../../../services/database/read-only.ts"
import * as Doctor from "../../../services/doctor/doctor.ts"
import { reportOf, withProblem } from "../../../services/doctor/report.ts"
import { engine as engineSchema } from "../../../services/schema/engine.ts"
import type { EngineOptions } from "../../../services/settings.ts"
import * as Engine from "../../engine.ts"
import { DoctorApi } from "../../http/api/doctor.ts"
import { accessFromEnvironment } from "../../http/endpoint/access.ts"
import { ApiClient } from "../../http/client.ts"
import * as Http from "../../http/server.ts"
import { Telemetry } from "../../http/telemetry.ts"
import { CommandFailed } from "../kit/errors.ts"
import { type App, Host, type ServeOptions } from "../kit/host.ts"
import { logsAreReadable } from "../kit/logs.ts"
import { type AppPaths, makeApps } from "./apps.ts"
import type { Binary, LoadedPack } from "./binary.ts"
import { tickCommand } from "./crontab.ts"
import { announceUrl, type Holder, offerFolder } from "./holder.ts"
import { actor, meet } from "./meet.ts"
import { embeddedFolder, engineOptions, serverUrl } from "./settings.ts"

const startEngine = Effect.fnUntraced(function* (
  mode: typeof Engine.manual,
  app: App,
  database: Context.Context<SqlClient.SqlClient>,
  overrides: EngineOptions = {},
) {
  const engine = mode(app, { ...(yield* engineOptions), ...overrides })
  return yield* Layer.build(engine.pipe(Layer.provideMerge([Layer.succeedContext(database), FetchHttpClient.layer])))
})

/** A short command's output is its result, so the engine beneath it speaks only when something is wrong. */
const quietly = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.updateService(effect, References.MinimumLogLevel, (level) => (level === "Info" ? "Warn" : level))

/** The pack's layer, which is part of the engine's context, provides what its endpoints need. */
const endpointsOf = (packs: ReadonlyArray<LoadedPack>) =>
  packs as NonNullable<Parameters<typeof Http.inProcess<never>>[0]>["packs"]

/** The engine logs failures. A person who watches wants to see the rest too, but a log store should not pay for it. */
const successLog = Layer.effectDiscard(
  Effect.suspend(() =>
    logsAreReadable()
      ? Stream.runForEach(Engine.events, (event) =>
          event._tag === "RunEnded" && event.outcome === "succeeded"
            ? Effect.logInfo(
                `Job ${event.id} (${event.type}${event.tenant === null ? "" : `, ${event.tenant}`}) succeeded`,
              )
            : Effect.void,
        )
      : Effect.void,
  ).pipe(Effect.forkScoped({ startImmediately: true })),
)

const alreadyServed = (folder: string, { pid }: Holder) =>
  new CommandFailed({
    message:
      `Another cronqueue serve (process ${pid}) is using the embedded database in ${folder}. ` +
      `Stop it, choose another CRONQUEUE_DATA_DIR, or set DATABASE_URL to run several instances.`,
  })

export const makeHost = Effect.fnUntraced(function* (binary: Binary, paths: AppPaths) {
  const apps = yield* makeApps(binary, paths)
  const httpOptions = Effect.map(apps.packs, (packs) => ({
    packs: endpointsOf(packs),
    tickCommand: tickCommand(paths),
  }))

  // The app and the settings come first, so that a fault in them leaves no new data folder behind.
  const openWith = (app: Effect.Effect<App, unknown>) =>
    Effect.all({ app, settings: engineOptions, database: Layer.build(Database.layer) })

  const offerToOtherCommands = (role: Holder["role"]) =>
    Effect.gen(function* () {
      const folder = embeddedFolder()
      if (folder === undefined) return
      const options = yield* httpOptions
      yield* offerFolder(folder, role, (token) =>
        Effect.flatMap(Effect.orDie(accessFromEnvironment), (access) =>
          Http.nodeHandler({ ...options, dashboard: false, access: { ...access, adminToken: Redacted.make(token) } }),
        ),
      )
    })

  const clientInProcess = Effect.gen(function* () {
    const layer = Http.inProcess({ ...(yield* httpOptions), actor: yield* actor })
    return Context.get(yield* Layer.build(layer), ApiClient)
  })

  const commandClient = yield* RcRef.make({
    acquire: Effect.gen(function* () {
      const way = yield* meet(openWith(apps.whole))
      if (way._tag === "Held") return way.client
      const engine = yield* startEngine(Engine.manual, way.opened.app, way.opened.database).pipe(
        quietly,
        Effect.provideService(MayOnlyRead, true),
      )
      return yield* Effect.provideContext(clientInProcess, engine)
    }),
  })

  const wayToPass = Effect.gen(function* () {
    const way = yield* meet(openWith(apps.whole))
    if (way._tag === "Held") {
      return way.holder.role === "tick"
        ? ({ _tag: "LockedOut" } as const)
        : ({ _tag: "Served", client: way.client } as const)
    }
    const telemetry = yield* Layer.build(Telemetry.layer)
    const engine = yield* Effect.provideContext(
      startEngine(Engine.manual, way.opened.app, way.opened.database),
      telemetry,
    )
    const running = Context.merge(telemetry, engine)
    yield* Effect.provideContext(offerToOtherCommands("tick"), running)
    return { _tag: "Here", engine: running } as const
  })

  const serve = Effect.fnUntraced(function* (options: ServeOptions) {
    const { host, port, concurrency, manual } = options
    const app = options.app === undefined ? apps.whole : apps.withTables(options.app)
    const way =
      options.database === undefined
        ? yield* meet(openWith(app), (role) => role === "serve")
        : ({ _tag: "Opened", opened: yield* Effect.all({ app, database: Layer.build(options.database) }) } as const)
    if (way._tag === "Held") return yield* alreadyServed(way.folder, way.holder)

    const telemetry = yield* Layer.build(Telemetry.layer)
    const mode = manual ? Engine.manual : Engine.layer
    const engine = startEngine(
      mode,
      Layer.merge(way.opened.app, successLog),
      way.opened.database,
      concurrency ? { concurrency } : {},
    )
    const context = Context.merge(telemetry, yield* Effect.provideContext(engine, telemetry))
    if (options.database === undefined) yield* Effect.provideContext(offerToOtherCommands("serve"), context)
    const http = Http.serve({ host, port, packs: (yield* httpOptions).packs })
    const server = Context.get(yield* Effect.provideContext(Layer.build(http), context), HttpServer.HttpServer)
    const folder = options.database === undefined ? embeddedFolder() : undefined
    if (folder !== undefined && server.address._tag !== "UnixPathAddress") {
      yield* announceUrl(folder, yield* serverUrl({ host, port: server.address.port }))
    }
    // From here on, a signal is how it is meant to end.
    process.exitCode ??= 0
    return { url: HttpServer.formatAddress(server.address), context }
  })

  const migrations = Effect.map(apps.packs, (packs) => [engineSchema, ...packs.map((pack) => pack.migrations)])

  const migrate = Effect.gen(function* () {
    const way = yield* meet(openWith(paths.app === undefined ? Effect.succeed(Layer.empty) : apps.whole))
    // The process that holds the embedded database could not have started on old tables.
    if (way._tag === "Held") return []
    const { app, database } = way.opened
    const applied = yield* Effect.forEach(yield* migrations, (set) =>
      Effect.map(Migrations.run(set), (steps) => steps.map((step) => ({ schema: set.schema, step }))),
    ).pipe(Effect.provideContext(database))
    // An app's own migrations are layers, which run only as it starts.
    if (paths.app !== undefined) yield* quietly(startEngine(Engine.manual, app, database, { migrate: true }))
    return applied.flat()
  })

  const doctor = Effect.gen(function* () {
    const way = yield* meet(openWith(apps.whole))
    if (way._tag === "Held") {
      const api = yield* Effect.provideService(HttpApiClient.fromGroup(DoctorApi), HttpClient.HttpClient, way.client)
      return yield* api.run()
    }
    const { app, settings, database } = way.opened
    // The checks of the app and the packs need an engine, which starts here only if that takes no migration.
    const engine = yield* Effect.result(quietly(startEngine(Engine.manual, app, database, { migrate: false })))
    const context = Result.isSuccess(engine) ? engine.success : database
    const report = yield* Effect.provideContext(Doctor.run(settings), context)
    const isExplained = Result.isSuccess(engine) || !report.ok || Predicate.isTagged(engine.failure, "SchemaMismatch")
    return isExplained ? report : withProblem(report, "start", engine.failure)
  }).pipe(
    Effect.catchIf(Predicate.isTagged("DatabaseUnreachable"), (error) =>
      Effect.succeed(withProblem(reportOf([]), "server", error)),
    ),
  )

  return Host.of({
    httpClient: RcRef.get(commandClient),
    wayToPass,
    migrations,
    migrate,
    doctor,
    configuredApp: apps.configured,
    wholeApp: apps.whole,
    serve,
  })
})
