import { type ChildProcess, execFile, spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { tmpdir } from "node:os"
import { delimiter, dirname, join } from "node:path"
import { promisify } from "node:util"

export interface PostgresServer {
  readonly url: string
  readonly port: number
  /** The folder of its Unix socket, where it has one. */
  readonly socketFolder: string | undefined
  /** Shuts down cleanly, stays down for `downMs`, and starts on the same port. */
  restart(downMs?: number): Promise<void>
  /** The same with no checkpoint and no goodbye, so the server has to recover from its log. */
  crash(downMs?: number): Promise<void>
  /** Starts a streaming replica of it, which is read-only until `select pg_promote()`. */
  startReplica(): Promise<PostgresServer>
  /** Shuts down cleanly, which waits until its replicas have everything, and stays down. */
  shutDown(): Promise<void>
  /** Stops the server and deletes its data. */
  stop(): Promise<void>
}

export interface PostgresOptions {
  /** Keeps PostgreSQL's default durability. Without it nothing is flushed to disk, which is faster. */
  readonly durable?: boolean
  readonly settings?: Readonly<Record<string, string | number>>
  /** Written into the data folder before it starts, such as pg_hba.conf, server.crt and server.key. */
  readonly files?: Readonly<Record<string, string | Uint8Array>>
}

/** The folder that holds PostgreSQL's server binaries, if any are installed. */
export function findPostgres(): string | undefined {
  const debian = "/usr/lib/postgresql"
  const newestFirst = existsSync(debian) ? readdirSync(debian).toSorted((a, b) => Number(b) - Number(a)) : []
  const configured: string | null = spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout
  return [
    ...(process.env.PATH ?? "").split(delimiter),
    configured?.trim() ?? "",
    ...newestFirst.map((version) => join(debian, version, "bin")),
  ]
    .filter((folder) => folder !== "" && existsSync(join(folder, "postgres")))
    .map((folder) => dirname(realpathSync(join(folder, "postgres"))))
    .find((folder) => existsSync(join(folder, "initdb")))
}

export const hasPgBouncer = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"].some((folder) =>
  existsSync(join(folder, "pgbouncer")),
)

/** A loopback port that nothing listens on. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await promisify(server.close.bind(server))()
  return port
}

/** A temporary folder and the account to use it with: PostgreSQL and PgBouncer refuse to run as root. */
export function serverHome(prefix: string): { cwd: string; uid?: number; gid?: number } {
  const cwd = mkdtempSync(join(tmpdir(), prefix))
  if (process.getuid?.() !== 0) return { cwd }
  const nobody = (flag: string) => Number(spawnSync("id", [flag, "nobody"], { encoding: "utf8" }).stdout)
  const [uid, gid] = [nobody("-u"), nobody("-g")]
  chownSync(cwd, uid, gid)
  return { cwd, uid, gid }
}

/** Resolves once a server prints `ready`. Rejects with its output if it exits first. */
export function untilPrinted(server: ChildProcess, ready: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let output: string | undefined = ""
    const read = (chunk: Buffer) => {
      if (output === undefined) return
      output += chunk.toString()
      if (!output.includes(ready)) return
      output = undefined
      resolve()
    }
    server.stdout?.on("data", read)
    server.stderr?.on("data", read)
    server.once("error", reject)
    server.once("close", () => reject(new Error(`${server.spawnfile} did not start:\n${output}`)))
  })
}

/** Starts a throwaway PostgreSQL on a free loopback port. */
export const startPostgres = (options: PostgresOptions = {}): Promise<PostgresServer> =>
  startServer(options, "initdb", ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C"])

/** `program` makes the data folder. */
async function startServer(options: PostgresOptions, program: string, flags: string[]): Promise<PostgresServer> {
  const binaries = findPostgres()
  if (binaries === undefined) {
    throw new Error("No PostgreSQL server binaries were found. Install PostgreSQL or put its bin folder on PATH.")
  }
  const home = serverHome("cronqueue-postgres-")
  const data = join(home.cwd, "data")
  await promisify(execFile)(join(binaries, program), ["-D", data, "--no-sync", ...flags], home)
  for (const [name, content] of Object.entries(options.files ?? {})) {
    writeFileSync(join(data, name), content, { mode: 0o600 })
    if (home.uid !== undefined && home.gid !== undefined) chownSync(join(data, name), home.uid, home.gid)
  }

  const port = await freePort()
  // A socket's whole path has to fit in about 100 bytes.
  const socketFolder = process.platform !== "win32" && Buffer.byteLength(home.cwd) <= 85 ? home.cwd : undefined
  const settings = Object.entries({
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: socketFolder ?? "",
    max_connections: 300,
    ...(options.durable ? {} : { fsync: "off", full_page_writes: "off" }),
    ...options.settings,
  }).flatMap(([name, value]) => ["-c", `${name}=${value}`])

  let server: ChildProcess
  const start = () => {
    server = spawn(join(binaries, "postgres"), ["-D", data, ...settings], {
      ...home,
      stdio: ["ignore", "ignore", "pipe"],
    })
    return untilPrinted(server, "database system is ready to accept")
  }
  // To PostgreSQL, SIGINT asks for a fast shutdown and SIGQUIT for an immediate one.
  const halt = async (signal: "SIGINT" | "SIGQUIT") => {
    if (server.kill(signal)) await once(server, "exit")
  }
  const cycle = async (signal: "SIGINT" | "SIGQUIT", downMs = 0) => {
    await halt(signal)
    await new Promise((resolve) => setTimeout(resolve, downMs))
    await start()
  }
  const discard = () => {
    process.off("exit", discard)
    server.kill("SIGQUIT")
    rmSync(home.cwd, { recursive: true, force: true, maxRetries: 5 })
  }

  process.on("exit", discard)
  await start()
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`
  return {
    url,
    port,
    socketFolder,
    restart: (downMs) => cycle("SIGINT", downMs),
    crash: (downMs) => cycle("SIGQUIT", downMs),
    shutDown: () => halt("SIGINT"),
    startReplica: () =>
      startServer(options, "pg_basebackup", ["-d", url, "--write-recovery-conf", "--checkpoint=fast", "--no-manifest"]),
    stop: () => halt("SIGQUIT").then(discard),
  }
}
