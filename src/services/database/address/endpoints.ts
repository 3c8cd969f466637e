import { createReadStream, existsSync, statSync } from "node:fs"
import { homedir, userInfo } from "node:os"
import { isAbsolute, join } from "node:path"
import type { PgConnection } from "@effect/sql-pg"
import { Config, Duration, Effect, Redacted } from "effect"
import { DatabaseUnreachable } from "../../../domain/errors.ts"
import { messageOf } from "../../../domain/failure.ts"
import { addressVariables, BadAddress, type Keywords, keywordsOf } from "./keywords.ts"
import { tlsChoicesOf } from "./tls.ts"

/** One way to reach a server: a host, with or without TLS. */
export type Endpoint = PgConnection.Config

export interface Address {
  /** In the order to try them. */
  readonly endpoints: ReadonlyArray<Endpoint>
  /** Hosts, ports and the database's name, for messages. */
  readonly place: string
  /** `target_session_attrs` rules out a server that takes no writes. */
  readonly needsWritable: boolean
}

/** What libpq can insist on and the driver cannot. To connect all the same would be less safe than was asked. */
const unsupported: Readonly<Record<string, RegExp>> = {
  gssencmode: /^require$/,
  require_auth: /./,
  requirepeer: /./,
  target_session_attrs: /^(?!(any|read-write|primary|prefer-standby)$)/,
}

const usualSocketFolders = ["/var/run/postgresql", "/tmp"]

const wholeNumber = (keyword: string, text: string, most = Infinity) => {
  if (/^-?\d+$/.test(text.trim()) && Number(text) <= most) return Number(text)
  throw new BadAddress(`its ${keyword} is not a valid number`, `Correct ${keyword} in the address or the environment.`)
}

/** `name` is what a certificate and the password file call the server, and `host` is where to connect. */
const serversOf = ({ host = "", hostaddr = "", port = "" }: Keywords) => {
  const [names, numeric, ports] = [host.split(","), hostaddr.split(","), port.split(",")]
  const count = Math.max(names.length, numeric.length)
  if (ports.length > 1 && ports.length !== count) {
    throw new BadAddress(`it has ${ports.length} ports for ${count} hosts`, "Give one port, or one for each host.")
  }
  return Array.from({ length: count }).flatMap((_, index) => {
    const number = wholeNumber("port", ports[ports.length > 1 ? index : 0] || "5432", 65_535)
    const name = names[index] || numeric[index]
    if (name) return [{ name, host: numeric[index] || name, port: number }]
    // libpq is compiled with one folder for sockets, which differs between systems.
    const folders = usualSocketFolders.filter((folder) => existsSync(join(folder, `.s.PGSQL.${number}`)))
    return [...folders, "localhost"].map((local) => ({ name: "localhost", host: local, port: number }))
  })
}

/** Like libpq, it passes over a file that others may read. */
const passwordIn = async (file: string, login: { host: string; port: number; database: string; user: string }) => {
  const found = statSync(file, { throwIfNoEntry: false })
  if (!found?.isFile() || (process.platform !== "win32" && (found.mode & 0o077) !== 0)) return undefined
  const { default: pgpass } = await import("pgpass/lib/helper.js")
  return new Promise<string | undefined>((resolve) => pgpass.getPassword(login, createReadStream(file), resolve))
}

const addressOf = async (keywords: Keywords): Promise<Address> => {
  for (const [keyword, values] of Object.entries(unsupported)) {
    const value = keywords[keyword]
    if (value === undefined || !values.test(value)) continue
    throw new BadAddress(`cronqueue cannot honour ${keyword}=${value}`, "Leave it out of the address and environment.")
  }
  const user = keywords["user"] ?? process.env["USER"] ?? userInfo().username
  const database = keywords["dbname"] ?? user
  const timeout = wholeNumber("connect_timeout", keywords["connect_timeout"] ?? "5")
  const idle = wholeNumber("keepalives_idle", keywords["keepalives_idle"] ?? "0")
  const shared: Endpoint = {
    username: user,
    database,
    startupOptions: keywords["options"],
    applicationName: keywords["application_name"] ?? keywords["fallback_application_name"],
    connectTimeout: timeout > 0 ? Duration.seconds(timeout) : Duration.infinity,
    keepAlive: keywords["keepalives"] === "0" ? undefined : Duration.seconds(idle > 0 ? idle : 10),
  }

  const servers = serversOf(keywords)
  const endpoints: Array<Endpoint> = []
  for (const { name, host, port } of servers) {
    const passfile = keywords["passfile"] ?? join(homedir(), ".pgpass")
    const login = { host: usualSocketFolders.includes(name) ? "localhost" : name, port, database, user }
    const secret = keywords["password"] ?? (await passwordIn(passfile, login))
    const password = secret === undefined ? undefined : Redacted.make(secret)
    const choices = isAbsolute(host) ? [false] : tlsChoicesOf(keywords, name)
    endpoints.push(...choices.map((ssl) => ({ ...shared, host, port, password, ssl })))
  }
  return {
    endpoints,
    place: `${servers.map(({ host, port }) => `${host.includes(":") ? `[${host}]` : host}:${port}`).join(",")}/${database}`,
    needsWritable: /^(read-write|primary)$/.test(keywords["target_session_attrs"] ?? ""),
  }
}

const environment = Config.all(
  Object.fromEntries(addressVariables.map((name) => [name, Config.withDefault(Config.String(name), undefined)])),
)

/** Reads an address together with the PG* variables and the files that they name, as psql does. */
export const readAddress = (address: Redacted.Redacted): Effect.Effect<Address, DatabaseUnreachable> =>
  Effect.flatMap(Effect.orDie(environment), (variables) =>
    Effect.tryPromise({
      try: async () => addressOf(keywordsOf(Redacted.value(address), variables)),
      catch: (error) =>
        new DatabaseUnreachable({
          place: "DATABASE_URL",
          problem: messageOf(error),
          remedy: error instanceof BadAddress ? error.remedy : "Check the files that the address names.",
        }),
    }),
  )
