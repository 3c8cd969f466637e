import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { connect, createServer, type Socket } from "node:net"
import { join } from "node:path"
import { pipeline } from "node:stream"
import { TLSSocket } from "node:tls"
import { PgClient } from "@effect/sql-pg"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Redacted } from "effect"
import { Plugins } from "../../../src/jobs/plugins/index.ts"
import { freshPostgresUrl, hasPostgres } from "../../support/databases.ts"
import { engine, runByHand } from "./engine.ts"
import { pluginRunning, writeFiles } from "./packages.ts"

/** Stands before the test's server on a Unix socket, which is then the only way to it that a client knows. */
const relay = (url: URL, path: string, accept = async (socket: Socket): Promise<Socket> => socket) =>
  Effect.acquireRelease(
    Effect.promise(async () => {
      const server = createServer((socket) => {
        void accept(socket).then((client) =>
          pipeline(client, connect(Number(url.port || 5432), url.hostname), client, () => {}),
        )
      })
      await once(server.listen(path), "listening")
      return server
    }),
    (server) => Effect.sync(() => server.close()),
  )

/** Answers a request for TLS with a certificate that no system trusts. */
const ownCertificate = (folder: string) => {
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")]
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split(" ")
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" })
  return {
    ca: readFileSync(cert),
    accept: async (socket: Socket) => {
      await once(socket, "data")
      socket.write("S")
      return new TLSSocket(socket, { isServer: true, key: readFileSync(key), cert: readFileSync(cert) })
    },
  }
}

type Way = (
  folder: string,
) => PgClient.PgClientConfig & { socket: string; accept?: (socket: Socket) => Promise<Socket> }

const ways: Record<string, Way> = {
  "a socket's folder": (folder) => ({ socket: ".s.PGSQL.1", host: folder, port: 1 }),
  "a socket's folder in the address": (folder) => ({
    socket: ".s.PGSQL.1",
    url: Redacted.make(`postgres:///?host=${folder}&port=1`),
  }),
  "a socket's path": (folder) => ({ socket: "database", path: join(folder, "database"), port: 1 }),
  "TLS that verifies nothing": (folder) => ({
    socket: ".s.PGSQL.1",
    host: folder,
    port: 1,
    ssl: { rejectUnauthorized: false },
    accept: ownCertificate(folder).accept,
  }),
  "TLS with a private authority, on a stream": (folder) => {
    const { ca, accept } = ownCertificate(folder)
    const stream = () => connect(join(folder, "database"))
    return { socket: "database", stream, port: 1, ssl: { ca, servername: "localhost" }, accept }
  },
}

describe.skipIf(!hasPostgres)("ctx.db connects as the host's client does", () => {
  it.effect.each(Object.entries(ways))("through %s", ([, way]) => {
    const database = Layer.unwrap(
      Effect.gen(function* () {
        const [url, folder] = [new URL(yield* freshPostgresUrl), writeFiles({})]
        const { socket, accept, ...config } = way(folder)
        yield* relay(url, join(folder, socket), accept)
        const password = Redacted.make(decodeURIComponent(url.password))
        return Layer.orDie(
          PgClient.layer({ ...config, username: url.username, password, database: url.pathname.slice(1) }),
        )
      }),
    )
    return Effect.gen(function* () {
      yield* Plugins.install(
        pluginRunning("return { data: (await ctx.db.query('select id from cronqueue_plugins.plugin')).rows[0] }"),
      )
      expect(yield* runByHand()).toMatchObject({ error: null, data: { id: "demo" } })
    }).pipe(engine({ database }))
  })
})
