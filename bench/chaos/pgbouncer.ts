import { spawn } from "node:child_process"
import { rmSync, writeFileSync } from "node:fs"
import { delimiter, join } from "node:path"
import { freePort, serverHome, untilPrinted } from "../../test/support/postgres-server.ts"

/** PgBouncer in transaction mode, in front of a loopback PostgreSQL. */
export async function startPgBouncer(serverPort: number, moreSettings: ReadonlyArray<string> = []) {
  const home = serverHome("cronqueue-pgbouncer-")
  const port = await freePort()
  const settings = [
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = any",
    "pool_mode = transaction",
    "max_client_conn = 500",
    // By default it refuses clients for 15 s after the server was down, which would make every restart that long.
    "server_login_retry = 1",
    ...moreSettings,
  ]
  const configure = (target: number) => {
    const databases = ["[databases]", `* = host=127.0.0.1 port=${target} user=postgres`]
    writeFileSync(join(home.cwd, "pgbouncer.ini"), [...databases, ...settings].join("\n"))
  }
  configure(serverPort)
  const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` }
  let stopped = false
  const start = () => {
    const child = spawn("pgbouncer", ["pgbouncer.ini"], { ...home, env })
    let lastWords = ""
    child.stderr.on("data", (chunk: Buffer) => (lastWords = chunk.toString().trim().split("\n").at(-1) ?? ""))
    const up = untilPrinted(child, "process up").then(() =>
      // Versions 1.18 to 1.20 can die of a cancel request. A service manager would start them again.
      child.once("close", () => {
        if (stopped) return
        console.error(`PgBouncer exited by itself, and is started again: ${lastWords}`)
        bouncer = start()
      }),
    )
    return { child, up }
  }
  let bouncer = start()
  const stop = () => {
    stopped = true
    process.off("exit", stop)
    bouncer.child.kill("SIGKILL")
    rmSync(home.cwd, { recursive: true, force: true })
  }
  process.on("exit", stop)
  await bouncer.up.catch((cause: unknown) => {
    throw new Error(`PgBouncer did not start. Is it installed? ${String(cause)}`)
  })
  /** Points it at another server, as a failover manager would. */
  const redirect = (target: number) => {
    configure(target)
    bouncer.child.kill("SIGHUP")
  }
  return { port, redirect, stop }
}
