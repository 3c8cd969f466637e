import { createHash } from "node:crypto"
import { mkdir, realpath, rm, stat } from "node:fs/promises"
import { connect, createServer, type Server } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect, type Scope } from "effect"
import { DataFolderInUse } from "../../domain/errors.ts"

// The lock is a listening socket: the system frees it however its holder dies, and it is seen across
// containers that share the folder, where process ids mean nothing.

const longestSocketPath = 100
const abandonedAfterMs = 10_000

const socketPath = (folder: string) => {
  const name = `cronqueue-${createHash("sha256").update(folder).digest("hex").slice(0, 24)}`
  if (process.platform === "win32") return `\\\\.\\pipe\\${name}`
  const inside = join(folder, "lock.sock")
  return Buffer.byteLength(inside) <= longestSocketPath ? inside : join(tmpdir(), `${name}.sock`)
}

const listen = (path: string) =>
  new Promise<Server | undefined>((resolve, reject) => {
    const server = createServer((socket) => socket.destroy()).unref()
    server.once("error", (error: NodeJS.ErrnoException) =>
      error.code === "EADDRINUSE" ? resolve(undefined) : reject(error),
    )
    server.listen(path, () => resolve(server))
  })

const isHeld = (path: string) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(path, () => resolve(Boolean(socket.destroy())))
    socket.once("error", (error: NodeJS.ErrnoException) =>
      resolve(error.code !== "ECONNREFUSED" && error.code !== "ENOENT"),
    )
  })

/** Only one process at a time may clear a dead holder's socket, or it could clear its successor's. */
const takeOver = async (folder: string, path: string) => {
  const turn = join(folder, "lock.takeover")
  const earlier = await stat(turn).catch(() => undefined)
  if (earlier !== undefined && Date.now() - earlier.mtimeMs > abandonedAfterMs)
    await rm(turn, { recursive: true, force: true })
  if ((await mkdir(turn, { recursive: true })) === undefined) return undefined
  try {
    if (await isHeld(path)) return undefined
    await rm(path, { force: true })
    return await listen(path)
  } finally {
    await rm(turn, { recursive: true, force: true })
  }
}

const acquire = async (dataDir: string) => {
  await mkdir(dataDir, { recursive: true, mode: 0o700 })
  const folder = await realpath(dataDir)
  const path = socketPath(folder)
  return (await listen(path)) ?? ((await isHeld(path)) ? undefined : await takeOver(folder, path))
}

/** Holds the folder for this process. PGlite has no lock, and two processes in one folder lose data silently. */
export const lockFolder = <E>(
  dataDir: string,
  onError: (cause: unknown) => E,
): Effect.Effect<void, DataFolderInUse | E, Scope.Scope> =>
  Effect.asVoid(
    Effect.acquireRelease(
      Effect.flatMap(Effect.tryPromise({ try: () => acquire(dataDir), catch: onError }), (server) =>
        server === undefined ? Effect.fail(new DataFolderInUse({ dataDir })) : Effect.succeed(server),
      ),
      (server) => Effect.callback<void>((resume) => void server.close(() => resume(Effect.void))),
    ),
  )
