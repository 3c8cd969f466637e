import { execFileSync, spawnSync } from "node:child_process"
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer, Logger } from "effect"
import { Database } from "../../../src/index.ts"
import { findPostgres, freePort, type PostgresServer, startPostgres } from "../../support/postgres-server.ts"
import { connectTo } from "./support.ts"

const binaries = findPostgres()
const folder = mkdtempSync(join(tmpdir(), "cronqueue-address-"))
const file = (name: string) => join(folder, name)

const makeCertificate = (name: string, commonName: string) => {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(" ")
  const files = ["-keyout", file(`${name}.key`), "-out", file(`${name}.crt`)]
  execFileSync("openssl", [...request, "-subj", `/CN=${commonName}`, ...files], { stdio: "ignore" })
}

const withEnvironment = (env: Record<string, string>) =>
  Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromEnv({ env }))

const whoAmI = `select concat_ws(' ', current_user, current_database(), case when ssl then 'tls' else 'plain' end,
  nullif(current_setting('app.mark', true), '')) as me from pg_stat_ssl where pid = pg_backend_pid()`

describe.skipIf(binaries === undefined)("an address", () => {
  let server: PostgresServer
  let closedPort: number

  beforeAll(async () => {
    makeCertificate("server", "localhost")
    makeCertificate("client", "holder")
    const hba = [
      "local all all trust",
      "hostssl all holder all cert",
      "hostssl all only_tls all trust",
      "hostnossl all only_plain all trust",
      "host all secretive all scram-sha-256",
      "host all postgres all trust",
    ]
    const copies = ["server.crt", "server.key", "client.crt"].map((name) => [name, readFileSync(file(name))])
    server = await startPostgres({
      settings: { ssl: "on", ssl_ca_file: "client.crt" },
      files: { "pg_hba.conf": hba.join("\n"), ...Object.fromEntries(copies) },
    })
    closedPort = await freePort()
    const setUp = [
      ...["holder", "only_tls", "only_plain"].map((role) => `create role ${role} login`),
      "create role secretive login password 'p#s?+:w'",
      'create database "my db"',
    ]
    await Effect.runPromise(
      Effect.scoped(Effect.flatMap(connectTo(server.url), (sql) => Effect.forEach(setUp, (text) => sql.unsafe(text)))),
    )
    writeFileSync(file("pgpass"), `localhost:${server.port}:*:secretive:p#s?+\\:w\n`, { mode: 0o600 })
    writeFileSync(file("services"), `[other]\nport=1\n[jobs]\nhost=localhost\nport=${server.port}\nuser=only_tls\n`)
  })
  afterAll(() => server.stop())

  const fill = (text: string) =>
    text
      .replaceAll("DB", "localhost:PORT/postgres")
      .replaceAll("PORT", String(server.port))
      .replaceAll("CLOSED", String(closedPort))
      .replaceAll("SOCKETS", encodeURIComponent(server.socketFolder ?? ""))
      .replaceAll("FILES", folder)

  const outcomeOf = (address: string, env: Record<string, string>) =>
    Effect.flatMap(connectTo(address), (sql) => sql.unsafe<{ me: string }>(whoAmI)).pipe(
      Effect.match({ onSuccess: ([row]) => row?.me, onFailure: ({ message }) => message }),
      Effect.scoped,
      withEnvironment(env),
    )

  type Case = readonly [address: string, environment: Record<string, string>, outcome: string | RegExp]

  const cases: ReadonlyArray<Case> = [
    ["postgres://postgres@DB", {}, "postgres postgres tls"],
    ["postgresql://postgres@DB?sslmode=disable", { PGSSLMODE: "require" }, "postgres postgres plain"],
    ["postgres://postgres@DB?sslmode=allow", {}, "postgres postgres plain"],
    ["postgres://only_tls@DB?sslmode=allow", {}, "only_tls postgres tls"],
    ["postgres://only_plain@DB?sslmode=prefer", {}, "only_plain postgres plain"],
    ["postgres://postgres@DB?sslmode=require", {}, "postgres postgres tls"],
    ["postgres://only_plain@DB?ssl=true", {}, /no pg_hba.conf entry/],
    ["postgres://only_plain@DB", { PGSSLMODE: "require" }, /no pg_hba.conf entry/],
    ["postgres://only_plain@DB", { PGREQUIRESSL: "1" }, /no pg_hba.conf entry/],
    ["postgres://postgres@DB?sslmode=verify-full&sslrootcert=FILES/server.crt", {}, "postgres postgres tls"],
    [
      "postgres://postgres@DB",
      { PGSSLMODE: "verify-full", PGSSLROOTCERT: "FILES/server.crt" },
      "postgres postgres tls",
    ],
    ["postgres://postgres@DB?sslmode=verify-full", {}, /self-signed.*sslrootcert=FILE/],
    ["postgres://postgres@DB?sslrootcert=system", {}, /self-signed/],
    ["postgres://postgres@DB?sslmode=require&sslrootcert=FILES/client.crt", {}, /self-signed/],
    ["postgres://postgres@DB?sslmode=verify-ca&sslrootcert=FILES/none.crt", {}, /none.crt does not exist/],
    [
      "postgres://postgres@DB?host=127.0.0.1&sslmode=verify-ca&sslrootcert=FILES/server.crt",
      {},
      "postgres postgres tls",
    ],
    ["postgres://postgres@DB?host=127.0.0.1&sslmode=verify-full&sslrootcert=FILES/server.crt", {}, /Use the host name/],
    [
      "postgres://postgres@DB?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=FILES/server.crt",
      {},
      "postgres postgres tls",
    ],
    ["postgres://holder@DB?sslcert=FILES/client.crt&sslkey=FILES/client.key", {}, "holder postgres tls"],
    ["postgres://postgres@DB?sslmode=requier", {}, /"requier" is not an sslmode/],
    ["postgres://postgres@DB?sslMode=require", {}, /no parameter "sslMode"/],
    ["postgres://secretive:p%23s%3F+%3Aw@DB", {}, "secretive postgres tls"],
    ["postgres://secretive:p#s?+:w@DB", {}, "secretive postgres tls"],
    ["postgres://secretive@DB?password=p%23s%3F+:w", {}, "secretive postgres tls"],
    ["postgres://secretive@DB", { PGPASSWORD: "p#s?+:w" }, "secretive postgres tls"],
    ["postgres://secretive@DB", { PGPASSFILE: "FILES/pgpass" }, "secretive postgres tls"],
    ["postgres://secretive:wrong@DB", {}, /^(?!.*wrong).*authentication failed.*Check the user and the password/],
    [
      "postgres://secretive:p%23s%3F+%3Aw@DB?sslmode=require&channel_binding=require&sslrootcert=FILES/server.crt",
      {},
      "secretive postgres tls",
    ],
    ["postgres://", { PGHOST: "localhost", PGPORT: "PORT", PGUSER: "postgres" }, "postgres postgres tls"],
    ["postgres://postgres@localhost:PORT/my%20db", { PGOPTIONS: "-c app.mark=x" }, "postgres my db tls x"],
    ["postgres://postgres@DB?options=-c%20app.mark%3Da+b", {}, "postgres postgres tls a+b"],
    ["host=localhost port = PORT user=postgres dbname='my db' sslmode=disable", {}, "postgres my db plain"],
    ["postgres:///postgres?service=jobs", { PGSERVICEFILE: "FILES/services", PGUSER: "x" }, "only_tls postgres tls"],
    ["postgres://postgres@127.0.0.1:CLOSED,DB", {}, "postgres postgres tls"],
    ["postgres://postgres@SOCKETS:PORT/postgres?sslmode=require", {}, "postgres postgres plain"],
    ["postgres://postgres@127.0.0.1:CLOSED/postgres", {}, /ECONNREFUSED.*that the server is running/],
    ["postgres://postgres@localhost:PORT/none", {}, /Create the database/],
  ]

  it.live.each(cases)("%s with %j means what it means to psql", ([address, environment, expected]) =>
    Effect.gen(function* () {
      const env = Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, fill(value)]))
      const psql = spawnSync(join(binaries!, "psql"), ["-XwAtc", whoAmI, fill(address)], {
        env: { ...env, HOME: folder },
        encoding: "utf8",
      })
      expect(psql.stdout.trim()).toBe(typeof expected === "string" ? expected : "")
      expect(yield* outcomeOf(fill(address), env)).toEqual(
        typeof expected === "string" ? expected : expect.stringMatching(expected),
      )
    }),
  )

  const beyondPsql: ReadonlyArray<Case> = [
    ["postgres://postgres@DB?pgbouncer=true&schema=public", {}, /^postgres postgres tls$/],
    ["postgres://postgres@DB?sslmode=no-verify", {}, /^postgres postgres tls$/],
    ["postgres://postgres@DB?options=-c+app.mark%3Dx", {}, /^postgres postgres tls x$/],
    ["postgres://postgres@DB?channel_binding=require", {}, /self-signed/],
    ["postgres://postgres@DB?require_auth=scram-sha-256", {}, /cannot honour require_auth/],
    ["mysql://root:secret@DB", {}, /^(?!.*secret).*not a PostgreSQL address/],
  ]

  it.live.each(beyondPsql)("%s is taken where that is safe, and else refused", ([address, env, expected]) =>
    Effect.map(outcomeOf(fill(address), env), (outcome) => expect(outcome).toMatch(expected)),
  )

  it.live.each(["?sslmode=require", "?ssl=true", "?ssl=1", "?sslnegotiation=direct"])(
    "%s never gives plain text on a server that has no TLS",
    (query) =>
      Effect.map(outcomeOf(`${process.env["TEST_DATABASE_URL"]}${query}`, {}), (outcome) =>
        expect(outcome).toMatch(/does not support TLS\. Turn TLS on/),
      ),
  )
})

it.live("without an address in production, one warning names the embedded database's folder", () =>
  Effect.gen(function* () {
    const logged: Array<unknown> = []
    const logger = Logger.layer([Logger.make(({ logLevel, message }) => logged.push([logLevel, message]))])
    yield* Layer.build(Layer.fresh(Database.layer)).pipe(
      withEnvironment({ NODE_ENV: "production", CRONQUEUE_DATA_DIR: file("data") }),
      Effect.provide(logger),
    )
    expect(logged).toEqual([["Warn", [expect.stringContaining(file("data"))]]])
  }),
)
