import { spawn } from "node:child_process"
import { rmSync, writeFileSync } from "node:fs"
import { delimiter, join } from "node:path"
import { freePort, serverHome, untilPrinted } from "../../test/support/postgres-server.ts"

/** PgBouncer in transaction mode, in front of a loopback PostgreSQL. */
export async function startPgBouncer(serverPort: number) {
  const home = serverHome("cronqueue-pgbouncer-")
  const port = await freePort()
  const settings = [
    "[databases]",
    `postgres = host=127.0.0.1 port=${serverPort} user=postgres`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
    "max_client_conn = 500",
    // By default it refuses clients for 15 s after the server was down, which would make every restart that long.
    "server_login_retry = 1",
  ]
  writeFileSync(join(home.cwd, "pgbouncer.ini"), settings.join("\n"))
  const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` }
  const bouncer = spawn("pgbouncer", ["pgbouncer.ini"], { ...home, env })
  const stop = () => {
    process.off("exit", stop)
    bouncer.kill("SIGKILL")
    rmSync(home.cwd, { recursive: true, force: true })
  }
  process.on("exit", stop)
  await untilPrinted(bouncer, "process up").catch((cause: unknown) => {
    throw new Error(`PgBouncer did not start. Is it installed? ${String(cause)}`)
  })
  return { port, stop }
}
