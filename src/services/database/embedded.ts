import { existsSync } from "node:fs"
import { readFile, rename, rm } from "node:fs/promises"
import { join, resolve } from "node:path"
import { getAsset, getAssetAsBlob, isSea } from "node:sea"
import { fileURLToPath } from "node:url"
import type { PGliteOptions } from "@electric-sql/pglite"
import { Effect, Layer } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import { DatabaseUnreachable, type DataFolderInUse } from "../../domain/errors.ts"
import { messageOf } from "../../domain/failure.ts"
import { checkFolderFormat } from "./folder-format.ts"
import { lockFolder } from "./folder-lock.ts"

/** The dump's place in the package. The build writes it. */
export const dumpFile = () => fileURLToPath(new URL("../../../dist/embedded.tar.gz", import.meta.url))

export const readDump = async (file: string) => (existsSync(file) ? new Blob([await readFile(file)]) : undefined)

// Node has this, but only the DOM's types declare it.
declare const WebAssembly: { compile(bytes: ArrayBuffer): Promise<NonNullable<PGliteOptions["pgliteWasmModule"]>> }

/** PGlite finds its files beside its code, but the single executable carries them as assets. */
const pgliteFiles = async (): Promise<PGliteOptions> =>
  isSea()
    ? {
        pgliteWasmModule: await WebAssembly.compile(getAsset("pglite.wasm")),
        fsBundle: getAssetAsBlob("pglite.data"),
      }
    : {}

/** An empty database, which opens several times faster than initdb makes one. */
const emptyDatabase = async () => (isSea() ? getAssetAsBlob("embedded.tar.gz") : readDump(dumpFile()))

const folders = new WeakMap<object, string>()

export const folderOf = (pglite: object): string | undefined => folders.get(pglite)

const open = async (dataDir: string | undefined) => {
  const { PGlite } = await import("@electric-sql/pglite")
  const start = async (options: PGliteOptions) => {
    const pglite = await PGlite.create({ ...(await pgliteFiles()), ...options })
    await pglite.exec("set time zone 'UTC'")
    return pglite
  }
  const startEmpty = async (options: PGliteOptions) => {
    const dump = await emptyDatabase()
    return start(dump === undefined ? options : { ...options, loadDataDir: dump })
  }
  if (dataDir === undefined) return startEmpty({})

  const database = join(dataDir, "database")
  if (!existsSync(database)) {
    // Made beside its place and then renamed, so that a crash leaves no half-made database.
    const unfinished = `${database}.new`
    await rm(unfinished, { recursive: true, force: true })
    await (await startEmpty({ dataDir: unfinished })).close()
    await rename(unfinished, database)
  }
  const pglite = await start({ dataDir: database })
  folders.set(pglite, dataDir)
  return pglite
}

/** PostgreSQL inside this process (PGlite), in a folder that it locks or, without `dataDir`, in memory. */
export const embedded = (
  options: { readonly dataDir?: string | undefined } = {},
): Layer.Layer<SqlClient, DatabaseUnreachable | DataFolderInUse> =>
  Layer.unwrap(
    Effect.gen(function* () {
      const dataDir = options.dataDir === undefined ? undefined : resolve(options.dataDir)
      const unusable = (cause: unknown) =>
        new DatabaseUnreachable({
          place: dataDir ?? "memory",
          problem: messageOf(cause),
          remedy: "Check that CRONQUEUE_DATA_DIR is a folder that this user can write to, or restore it from a backup.",
        })
      if (dataDir !== undefined) yield* Effect.andThen(lockFolder(dataDir, unusable), checkFolderFormat(dataDir))
      const pglite = yield* Effect.acquireRelease(
        Effect.tryPromise({ try: () => open(dataDir), catch: unusable }),
        (opened) => Effect.promise(() => opened.close()),
      )
      const PgliteClient = yield* Effect.promise(() => import("@effect/sql-pglite/PgliteClient"))
      return Layer.orDie(PgliteClient.layer({ liveClient: pglite }))
    }),
  )
