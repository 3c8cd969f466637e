import { Effect } from "effect"
import { createHash } from "node:crypto"
import { lstat, readdir, readFile, stat } from "node:fs/promises"
import { join, posix } from "node:path"
import { buffer } from "node:stream/consumers"
import { crc32 } from "node:zlib"
import { messageOf } from "../../../index.ts"
import { PackageRefused } from "../shared/errors.ts"

/** A package's content by path, with `/` between folders. */
export type PackageFiles = ReadonlyMap<string, Uint8Array>

const MiB = 1024 * 1024
const packageLimits = { packedBytes: 10 * MiB, unpackedBytes: 50 * MiB, ratio: 100, files: 10_000 }
const maxPathLength = 255

/** What a plugin's build packs from its folder, less the user interface in `dist/`. */
const packedFromFolder = ["manifest.json", "menu.json", "server", "migrations", "email-templates", "locales", "assets"]

const neverNeeded = /^(dist|migrations\/dev|__MACOSX)(\/|$)|(^|\/)(node_modules|\.git|\.DS_Store|\._[^/]*)(\/|$)/

const tooLarge = (place: string, what: string, limit: number) =>
  PackageRefused.at(place, `${what} is over the limit of ${limit / MiB} MiB. Leave out what the jobs do not need.`)

const isLink = (place: string) => PackageRefused.at(place, "is a symbolic link. Put the file itself in the package.")

/** Counts files as they are found, so that an oversized package is refused before it is read. */
const makeTally = () => {
  let files = 0
  let bytes = 0
  return (place: string, size: number) => {
    bytes += size
    if (++files > packageLimits.files)
      throw PackageRefused.at(place, `a package may hold ${packageLimits.files} files.`)
    if (bytes > packageLimits.unpackedBytes) throw tooLarge(place, "the unpacked size", packageLimits.unpackedBytes)
    return bytes
  }
}

/** Refuses a name that would be written outside the package's folder, here or on Windows. */
const safePath = (name: string) => {
  if (name.length > maxPathLength) {
    throw PackageRefused.at(
      `${JSON.stringify(name.slice(0, 40))}…`,
      `a file's path may be ${maxPathLength} characters.`,
    )
  }
  if (/^\/|^[a-z]:|[\\\0]|(^|\/)\.\.(\/|$)/i.test(name)) {
    throw PackageRefused.at(JSON.stringify(name), "a file's name must be a relative path inside the package.")
  }
  return posix.normalize(name)
}

const unzip = async (archive: Uint8Array): Promise<PackageFiles> => {
  if (archive.length > packageLimits.packedBytes) throw tooLarge("archive", "its size", packageLimits.packedBytes)
  const { default: yauzl } = await import("yauzl")
  // yauzl fails a stream that outgrows its declared size, so the declared sizes can be trusted.
  const zip = await yauzl.fromBufferPromise(Buffer.from(archive), { validateEntrySizes: true })
  const tally = makeTally()
  const files = new Map<string, Uint8Array>()
  for await (const entry of zip.eachEntry()) {
    const path = safePath(entry.fileName)
    if (tally(path, entry.uncompressedSize) > archive.length * packageLimits.ratio) {
      throw PackageRefused.at(path, `the archive unpacks to over ${packageLimits.ratio} times its size.`)
    }
    if (path.endsWith("/") || neverNeeded.test(path)) continue
    if (((entry.externalFileAttributes >>> 16) & 0o170000) === 0o120000) throw isLink(path)
    if (files.has(path)) throw PackageRefused.at(path, "is in the archive twice.")
    const content = await buffer(await zip.openReadStreamPromise(entry))
    if (crc32(content) !== entry.crc32) throw PackageRefused.at(path, "is damaged: its checksum does not match.")
    files.set(path, content)
  }
  return files
}

const readFolder = async (root: string): Promise<PackageFiles> => {
  const tally = makeTally()
  const files = new Map<string, Uint8Array>()
  const visit = async (path: string): Promise<void> => {
    if (neverNeeded.test(path)) return
    const info = await lstat(join(root, path))
    if (info.isSymbolicLink()) throw isLink(path)
    if (info.isDirectory()) {
      for (const name of await readdir(join(root, path))) await visit(`${path}/${name}`)
    } else if (info.isFile()) {
      tally(path, info.size)
      files.set(path, await readFile(join(root, path)))
    }
  }
  for (const name of await readdir(root)) if (packedFromFolder.includes(name)) await visit(name)
  return files
}

const refusing = <A>(place: string, what: string, read: () => Promise<A>) =>
  Effect.tryPromise({
    try: read,
    catch: (cause) =>
      cause instanceof PackageRefused ? cause : PackageRefused.at(place, `${what} (${messageOf(cause)}).`),
  })

/** Reads a `.raconapkg` archive in memory. */
export const readArchive = (archive: Uint8Array) =>
  refusing("archive", "is not a usable .raconapkg (ZIP) file", () => unzip(archive))

/** Holds files that arrived one by one, as over HTTP, to the rules for an archive's. */
export const fromEntries = (entries: Iterable<readonly [string, Uint8Array]>) =>
  refusing("files", "cannot be read", async (): Promise<PackageFiles> => {
    const tally = makeTally()
    return new Map(Array.from(entries, ([name, content]) => (tally(name, content.length), [safePath(name), content])))
  })

/** Reads a plugin's folder or archive. */
export const readPath = Effect.fnUntraced(function* (path: string) {
  const attempt = <A>(read: () => Promise<A>) => refusing(path, "cannot be read as a plugin's folder or archive", read)
  const info = yield* attempt(() => stat(path))
  if (info.isDirectory()) return yield* attempt(() => readFolder(path))
  if (!info.isFile()) return yield* PackageRefused.at(path, "is neither a folder nor a file.")
  if (info.size > packageLimits.packedBytes) return yield* tooLarge(path, "its size", packageLimits.packedBytes)
  return yield* readArchive(yield* attempt(() => readFile(path)))
})

/** A file as UTF-8 text. Throws where it is in another encoding. */
export const textOf = (content: Uint8Array) => new TextDecoder("utf-8", { fatal: true }).decode(content)

/** The module that holds the handlers. With both spellings, JavaScript wins. */
export const jobsModuleOf = (files: PackageFiles) =>
  ["server/jobs.js", "server/jobs.ts"].find((path) => files.has(path))

/** Names a package's exact content. */
export const digestOf = (files: PackageFiles) =>
  [...files]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .reduce(
      (hash, [path, content]) => hash.update(`${path}\0${content.length}\0`).update(content),
      createHash("sha256"),
    )
    .digest("hex")
