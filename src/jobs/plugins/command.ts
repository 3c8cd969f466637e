import { Config, Effect, Layer, Option } from "effect"
import { Argument, Command } from "effect/cli"
import { HttpServer } from "effect/http"
import {
  apiClient,
  CommandFailed,
  count,
  details,
  exitAsFailed,
  formatTime,
  JsonOutput,
  numberFlag,
  optional,
  print,
  table,
  textArgument,
  toggleFlag,
} from "../../cli.ts"
import { Database } from "../../index.ts"
import { PluginsApi } from "./api.ts"
import { describeFault, type Fault } from "./shared/errors.ts"
import { checkPackage } from "./package/check.ts"
import { readPath } from "./package/read.ts"
import * as Plugins from "./plugins.ts"
import type { Plugin, PluginRun } from "./shared/views.ts"

const api = apiClient(PluginsApi)
const path = textArgument("path", "The plugin's folder, or its .raconapkg archive")
const plugin = textArgument("plugin", "The plugin's id")
const job = textArgument("job", "The job's id in the manifest")

const warningLines = (warnings: ReadonlyArray<Fault>) => warnings.map((fault) => `Warning: ${describeFault(fault)}`)

const jobTable = (plugins: ReadonlyArray<Plugin>) =>
  table(
    plugins.flatMap((plugin) => (plugin.jobs.length > 0 ? plugin.jobs : [undefined]).map((job) => ({ plugin, job }))),
    {
      plugin: ({ plugin }) => plugin.id,
      version: ({ plugin }) => plugin.version,
      job: ({ job }) => job?.id,
      schedule: ({ job }) => job && `${job.cron} (${job.zone})`,
      state: ({ plugin, job }) => (plugin.active ? job && (job.enabled ? "on" : "off") : "plugin disabled"),
      next: ({ job }) => job?.nextAt,
      "last run": ({ job }) => job?.lastStatus,
    },
    "No plugins yet. Run: cronqueue plugins install PATH",
  )

const runLines = (run: PluginRun) => [
  details({
    Run: run.id,
    Status: run.status,
    Trigger: run.trigger,
    Started: run.startedAt,
    Due: run.trigger === "schedule" ? run.scheduledFor : null,
    Summary: run.summary,
    Data: run.truncated ? "dropped: over 16 KB, or not JSON" : run.data === null ? null : JSON.stringify(run.data),
    Error: run.error,
  }),
  ...run.logs.map(({ at, level, message }) => `  ${formatTime(new Date(at))}  ${level.padEnd(5)}  ${message}`),
]

const install = Command.make(
  "install",
  { path },
  Effect.fn(function* ({ path }) {
    const { files } = yield* Effect.flatMap(readPath(path), checkPackage)
    const done = yield* (yield* api).install({ payload: { files: Object.fromEntries(files) } })
    const { id, version, previousVersion, migrations } = done
    yield* print(done, () => [
      previousVersion === null ? `Installed ${id} ${version}.` : `Updated ${id} from ${previousVersion} to ${version}.`,
      ...migrations.map((name) => `Migrated ${name}`),
      ...warningLines(done.warnings),
      "",
      jobTable([done]),
    ])
  }),
).pipe(Command.withDescription("Install or update a plugin. Its code runs unsandboxed, with the engine's rights"))

const list = Command.make("list", {}, () =>
  Effect.flatMap(api, (api) => api.list()).pipe(Effect.flatMap((all) => print(all, () => jobTable(all)))),
).pipe(Command.withDescription("List plugins and their jobs"))

const switching = (name: "enable" | "disable", description: string) =>
  Command.make(
    name,
    { plugin, job: Argument.optional(job) },
    Effect.fn(function* ({ plugin, job }) {
      const client = yield* api
      const changed = yield* Option.isSome(job)
        ? client[`${name}Job`]({ params: { plugin, job: job.value } })
        : client[name]({ params: { plugin } })
      yield* print(changed, () => jobTable([changed]))
    }),
  ).pipe(Command.withDescription(description))

const remove = Command.make(
  "remove",
  { plugin, keepData: toggleFlag("keep-data", "Keep the plugin's schema and stored files") },
  Effect.fn(function* ({ plugin, keepData }) {
    const removed = yield* (yield* api).remove({ params: { plugin }, query: { keepData } })
    yield* print(removed, () => `Removed ${plugin}${keepData ? ", and kept" : " with"} its data.`)
  }),
).pipe(Command.withDescription("Remove a plugin with its jobs, logs, schema and stored files"))

const run = Command.make(
  "run",
  { plugin, job, user: optional(numberFlag("user", "The user's number that the handler gets as ctx.triggeredBy")) },
  Effect.fn(function* ({ plugin, job, user }) {
    const client = yield* api
    const { id } = yield* client.run({ params: { plugin, job }, query: { user } })
    for (;;) {
      const run = yield* client.wait({ params: { plugin, job, id } })
      if (run === null) yield* Effect.log(`Run ${id} has not started yet. To see what holds it: cronqueue why ${id}`)
      if (run === null || run.status === "running") continue
      yield* print(run, () => runLines(run))
      return run.status === "success" ? undefined : yield* exitAsFailed
    }
  }),
).pipe(Command.withDescription("Run a job now and wait for it. Exits 1 unless it succeeds"))

const runs = Command.make(
  "runs",
  { plugin, job, limit: optional(numberFlag("limit", "How many to show; default 20", 1, 200)) },
  Effect.fn(function* ({ plugin, job, limit }) {
    const found = yield* (yield* api).runs({ params: { plugin, job }, query: { limit } })
    yield* print(found, () => found.map((run) => runLines(run).join("\n")).join("\n\n") || "No runs yet.")
  }),
).pipe(Command.withDescription("Show a job's latest runs with their logs"))

const check = Command.make(
  "check",
  { path },
  Effect.fn(function* ({ path }) {
    const pkg = yield* Plugins.check(path).pipe(
      Effect.catchTag("PackageRefused", (refused) =>
        Effect.gen(function* () {
          if (yield* JsonOutput) yield* print({ ok: false, faults: refused.faults, warnings: [] }, () => [])
          return yield* refused
        }),
      ),
    )
    const { id, version, jobs, warnings } = pkg
    const parts = [
      count(jobs.length, "job"),
      count(pkg.migrationCount, "migration"),
      count(pkg.templateCount, "template"),
    ]
    yield* print({ ok: true, id, version, jobs, faults: [], warnings }, () => [
      `${id} ${version} can be installed: ${parts.join(", ")}.`,
      ...warningLines(warnings),
    ])
  }),
).pipe(Command.withDescription("Check a plugin as installing would, without a database"))

const dev = Command.make(
  "dev",
  { path, port: optional(numberFlag("port", "Default 5175", 0, 65_535)) },
  Effect.fn(function* ({ path, port = 5175 }) {
    yield* Effect.flatMap(readPath(path), checkPackage)
    const { devServer } = yield* Effect.promise(() => import("./dev/server.ts"))
    const url = yield* Config.withDefault(Config.String("DATABASE_URL"), "")
    const database = url === "" ? Database.embedded({}) : Database.postgres(url)
    const services = yield* Layer.build(Layer.provide(devServer({ path, port, fixtures: url === "" }), database)).pipe(
      Effect.catchTag(
        "ServeError",
        () => new CommandFailed({ message: `Cannot listen on port ${port}. Choose another with --port.` }),
      ),
    )
    const address = yield* Effect.provideContext(HttpServer.addressFormattedWith(Effect.succeed), services)
    yield* print({ url: address }, () => [
      `Using ${url === "" ? "a throwaway database" : "the database in DATABASE_URL"}. E-mails and notifications are only printed.`,
      `Run a job with: curl -X POST ${address}/api/jobs/JOB/run`,
    ])
    return yield* Effect.never
  }),
).pipe(Command.withDescription("Serve a plugin's folder for development, reloading it when it changes"))

export const plugins = Command.make("plugins").pipe(
  Command.withDescription("Install, run and develop Racona plugins"),
  Command.withSubcommands([
    install,
    list,
    switching("enable", "Activate a plugin, or turn one of its jobs on"),
    switching("disable", "Deactivate a plugin, or turn one of its jobs off"),
    remove,
    run,
    runs,
    check,
    dev,
  ]),
)
