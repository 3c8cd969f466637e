import { existsSync, readFileSync } from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { parse } from "pg-connection-string"

/** An address as libpq sees it: its connection keywords, such as `host` and `sslmode`, with their values. */
export type Keywords = Readonly<Record<string, string | undefined>>

/** A fault in an address. Its words never quote the address, which may hold a password. */
export class BadAddress extends Error {
  readonly remedy: string

  constructor(problem: string, remedy: string) {
    super(problem)
    this.remedy = remedy
  }
}

/** The keywords that have an environment variable. */
const variableOf = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  service: "PGSERVICE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  channel_binding: "PGCHANNELBINDING",
  require_auth: "PGREQUIREAUTH",
  requirepeer: "PGREQUIREPEER",
  gssencmode: "PGGSSENCMODE",
  requiressl: "PGREQUIRESSL",
  sslmode: "PGSSLMODE",
  sslcert: "PGSSLCERT",
  sslcertmode: "PGSSLCERTMODE",
  sslkey: "PGSSLKEY",
  sslrootcert: "PGSSLROOTCERT",
  sslcrl: "PGSSLCRL",
  sslcrldir: "PGSSLCRLDIR",
  sslsni: "PGSSLSNI",
  sslnegotiation: "PGSSLNEGOTIATION",
  sslcompression: "PGSSLCOMPRESSION",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  ssl_max_protocol_version: "PGSSLMAXPROTOCOLVERSION",
}

export const addressVariables = [...Object.values(variableOf), "PGSERVICEFILE", "PGSYSCONFDIR"]

const notAnAddress = () =>
  new BadAddress(
    "that is not a PostgreSQL address",
    "Write it as postgres://user:password@host:5432/name, with any / or % in the password percent-encoded.",
  )

const uriParts = /^postgres(?:ql)?:\/\/(?:([^/]*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/is

/**
 * The library reads the URL of a single host, so it is given each host of a list in turn. It is not given the query:
 * it would open the certificate files before we know whether they are wanted, and it reads a plus as a space.
 */
const fromUri = (uri: string): Keywords => {
  const [, login = "", hosts = "", dbname = "", query = ""] = uriParts.exec(uri) ?? []
  const escapedLogin = login.replaceAll(/[#? ]/g, encodeURIComponent)
  const servers = hosts.split(",").map((server) => {
    const hasName = server !== "" && !server.startsWith(":")
    const read = parse(`postgres://${escapedLogin}@${hasName ? "" : "unnamed"}${server}`)
    return { ...read, host: hasName ? read.host : "" }
  })
  const parameters = Object.fromEntries(new URLSearchParams(query.replaceAll("+", "%2B")))
  return {
    user: servers[0]?.user,
    password: servers[0]?.password,
    host: servers.map(({ host }) => host).join(","),
    port: servers.map(({ port }) => port).join(","),
    dbname: decodeURIComponent(dbname),
    ...parameters,
    // URLSearchParams writes spaces like this, and no server would take the pluses.
    ...(parameters["options"]?.startsWith("-c+") && { options: parameters["options"].replaceAll("+", " ") }),
  }
}

const pair = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*|$))\s*/gsy

/** The form `host=db dbname='my app'`. */
const fromPairs = (text: string): Keywords => {
  if (text.replace(pair, "") !== "") throw notAnAddress()
  return Object.fromEntries(
    [...text.matchAll(pair)].map(([, name, quoted, bare = ""]) => [name, (quoted ?? bare).replaceAll(/\\(.)/gs, "$1")]),
  )
}

const fromText = (text: string): Keywords => {
  try {
    return uriParts.test(text) ? fromUri(text) : fromPairs(text)
  } catch {
    throw notAnAddress()
  }
}

/** The section `[name]` of the first service file that has one. */
const fromService = (name: string, environment: Keywords): Keywords => {
  const { PGSERVICEFILE = join(homedir(), ".pg_service.conf"), PGSYSCONFDIR } = environment
  const files = [PGSERVICEFILE, ...(PGSYSCONFDIR ? [join(PGSYSCONFDIR, "pg_service.conf")] : [])]
  const section = files
    .flatMap((file) => (existsSync(file) ? readFileSync(file, "utf8").split(/^\s*(?=\[)/m) : []))
    .find((text) => text.startsWith(`[${name}]`))
  if (section === undefined) {
    throw new BadAddress(`there is no service "${name}"`, `Add it to ${PGSERVICEFILE}, or set PGSERVICEFILE.`)
  }
  return Object.fromEntries(
    [...section.matchAll(/^\s*(\w+)=(.*)$/gm)].map(([, key, value = ""]) => [key, value.trim()]),
  )
}

const modeOfSsl: Keywords = { true: "require", 1: "require", false: "disable", 0: "disable" }

/** Drops empty values, and turns the older ways to ask for TLS into an `sslmode`. */
const tidy = ({ ssl, requiressl, ...keywords }: Keywords): Keywords => {
  const asked = ssl ? (modeOfSsl[ssl] ?? ssl) : requiressl === "1" ? "require" : undefined
  const all = { ...keywords, sslmode: keywords["sslmode"] || asked }
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value))
}

/** What an address says, then its service, then the environment: libpq's order. */
export const keywordsOf = (address: string, environment: Keywords): Keywords => {
  const written = tidy(fromText(address.trim()))
  // Other tools put parameters of their own in a shared address, so those pass. A mistyped wish for TLS must not.
  const mistyped = Object.keys(written).find(
    (name) => /ssl|tls/i.test(name) && !(name in variableOf) && name !== "sslpassword",
  )
  if (mistyped !== undefined && written["sslmode"] === undefined) {
    throw new BadAddress(`PostgreSQL has no parameter "${mistyped}"`, "To ask for TLS, write sslmode=verify-full.")
  }
  const defaults = tidy(Object.fromEntries(Object.entries(variableOf).map(([name, from]) => [name, environment[from]])))
  const service = written["service"] ?? defaults["service"]
  return { ...defaults, ...(service !== undefined && tidy(fromService(service, environment))), ...written }
}
