import { Context, Effect, type Layer, type Scope } from "effect"
import type { Command, GlobalFlag } from "effect/cli"
import { HttpClient } from "effect/http"
import { HttpApiClient, type HttpApiGroup } from "effect/http-api"
import type { SqlClient } from "effect/sql"
import type { Cronqueue } from "../../../services/cronqueue.ts"
import type { MigrationSet } from "../../../services/database/migrations.ts"
import type { DoctorReport } from "../../../services/doctor/report.ts"
import type { Registry } from "../../../services/registry.ts"
import { withExactJson } from "./exact-client.ts"

/** A Layer of handlers, sources and steps, with what the binary provides to it. */
export type App = Layer.Layer<
  never,
  unknown,
  Registry | Cronqueue | SqlClient.SqlClient | HttpClient.HttpClient | Command.Environment
>

/** What `serve` takes. */
export interface ServeOptions {
  readonly host?: string | undefined
  readonly port?: number | undefined
  readonly concurrency?: number | undefined
  /** Serve HTTP, and run jobs only when ticked. */
  readonly manual?: boolean | undefined
  /** In place of the configured database. */
  readonly database?: Layer.Layer<SqlClient.SqlClient, unknown> | undefined
  /** In place of the packs' layers, cronqueue.yaml and `--app`. */
  readonly app?: App | undefined
}

/** An engine in this process, or the `serve` or the other `tick` that holds the embedded database. */
export type WayToPass =
  | { readonly _tag: "Here"; readonly engine: Context.Context<Cronqueue> }
  | { readonly _tag: "Served"; readonly client: HttpClient.HttpClient }
  | { readonly _tag: "LockedOut" }

/** What the binary offers its commands. Each part is loaded when it is first used. */
export class Host extends Context.Service<
  Host,
  {
    /** Reaches the API: in this process, or through the `serve` that holds the embedded database. */
    readonly httpClient: Effect.Effect<HttpClient.HttpClient, unknown, Scope.Scope | Command.Environment>
    /** Where `tick` runs its pass. */
    readonly wayToPass: Effect.Effect<WayToPass, unknown, Scope.Scope | Command.Environment>
    /** The migrations of the engine and of every pack. */
    readonly migrations: Effect.Effect<ReadonlyArray<MigrationSet>>
    /** Brings the database up to date, and gives the steps that it applied. */
    readonly migrate: Effect.Effect<
      ReadonlyArray<{ readonly schema: string; readonly step: string }>,
      unknown,
      Scope.Scope | Command.Environment
    >
    /** Examines the database, also where an engine would refuse to start on it. */
    readonly doctor: Effect.Effect<DoctorReport, unknown, Scope.Scope | Command.Environment>
    /** What the user configured: cronqueue.yaml and `--app`. Opens no database. */
    readonly configuredApp: Effect.Effect<App, unknown, Command.Environment>
    /** The configured app together with every pack's layer: what `serve` runs. */
    readonly wholeApp: Effect.Effect<App, unknown, Command.Environment>
    /** Starts the engine, the API and the dashboard, which stop with the scope. */
    readonly serve: (
      options: ServeOptions,
    ) => Effect.Effect<
      { readonly url: string; readonly context: Context.Context<Cronqueue | SqlClient.SqlClient> },
      unknown,
      Scope.Scope | Command.Environment
    >
  }
>()("cronqueue/Host") {}

/** All that a command may require. Its scope closes when it ends. */
export type CommandServices = Host | Scope.Scope | Command.Environment | GlobalFlag.Setting.Identifier<"json">

/** A command of any name and input that the binary can run. */
export type AnyCommand = Command.Command.Any & {
  readonly "~effect/cli/Command": { readonly R: (_: never) => CommandServices }
}

/** A top-level command. Its code is loaded only when it is called, which keeps `--help` quick. */
export interface CommandEntry {
  readonly name: string
  /** One line for `--help`. */
  readonly summary: string
  readonly load: () => Promise<AnyCommand>
}

/** The typed client of one group of the API. `adapt` changes how it sends. */
export const apiClient = <Group extends HttpApiGroup.Constraint>(
  group: Group,
  adapt = (client: HttpClient.HttpClient) => client,
) =>
  HttpApiClient.fromGroup(group, { transformClient: (client) => adapt(withExactJson(client)) }).pipe(
    Effect.provideServiceEffect(
      HttpClient.HttpClient,
      Host.use((host) => host.httpClient),
    ),
  )
