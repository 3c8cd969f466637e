import { Effect, Predicate } from "effect"
import type { Jiti } from "jiti"
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join, relative, sep } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { messageOf } from "../../../index.ts"
import type { JobHandler } from "../shared/contract.ts"
import type { Fault } from "../shared/errors.ts"
import { jobsModuleOf, type PackageFiles } from "../package/read.ts"

/** One revision of a plugin's code. */
export interface Code {
  /** Loads the code on first use. Rejects where it does not load, and gives nothing where there is no such export. */
  readonly find: (name: string) => Promise<JobHandler | undefined>
  /** Once the code has loaded: the files that it imports only later, and that the package lacks. */
  readonly missingImports: () => Promise<ReadonlyArray<Fault>>
  readonly entry: string
}

/** The code cannot load, wherever it runs: a module is missing, does not parse, or names a global that Node lacks. */
export class BrokenCode extends Error {}

const whatIsPacked =
  "A plugin can import Node's modules, pg and its own packed files, and src/ and node_modules/ are not packed. " +
  "Move what it needs into server/."

const loadFailure = (entry: string, root: string, cause: unknown) => {
  const reason = messageOf(cause)
    .replaceAll(root + sep, "")
    .replace(/\s*Require stack:\s*- (\S+)[^]*/, ", imported by $1.")
    .replace(/\s+/g, " ")
    .trim()
  const message = `${entry} could not be loaded: ${reason}`
  const code = Predicate.hasProperty(cause, "code") ? String(cause.code) : ""
  if (/MODULE_NOT_FOUND|ESM_URL_SCHEME/.test(code)) return new BrokenCode(`${message} ${whatIsPacked}`)
  return cause instanceof ReferenceError || reason.startsWith("ParseError")
    ? new BrokenCode(message)
    : new Error(message)
}

/** Reads the compiled code, in which types are gone and each `import` of a file has become a call of `jitiImport`. */
const findMissingImports = (jiti: Jiti, root: string, entry: string, files: PackageFiles) => {
  const missing: Array<Fault> = []
  // Loading has tried every other kind of import, and compiling again takes as long as loading did.
  const importsLater = [...files.values()].some((content) => Buffer.from(content).includes("import("))
  const reached = new Set(importsLater ? [entry] : [])
  for (const path of reached) {
    const content = files.get(path)
    if (content === undefined || !/\.[cm]?[jt]s$/.test(path)) continue
    const filename = join(root, path)
    const source = new TextDecoder().decode(content)
    const compiled = jiti.transform({ source, filename, ts: path.endsWith("ts"), async: true })
    for (const [, name = ""] of compiled.matchAll(/\bjitiImport\(["'](\.[^"']*)["']\)/g)) {
      const found = jiti.esmResolve(name, { parentURL: pathToFileURL(filename), try: true })
      if (found !== undefined) reached.add(relative(root, fileURLToPath(found)).replaceAll(sep, "/"))
      else missing.push({ place: path, problem: `will fail when it imports "${name}". ${whatIsPacked}` })
    }
  }
  return missing
}

/**
 * Makes a package's code loadable for as long as the scope lasts.
 *
 * Each revision is written to a new folder. No module cache can then serve an old file, while a
 * module that two others import is still evaluated only once.
 */
export const openCode = Effect.fnUntraced(function* (files: PackageFiles) {
  const entry = jobsModuleOf(files) ?? "server/jobs.ts"
  const root = yield* Effect.acquireRelease(
    Effect.promise(async () => realpath(await mkdtemp(join(tmpdir(), "cronqueue-plugin-")))),
    (root) => Effect.promise(() => rm(root, { recursive: true, force: true })),
  )
  let jiti: Jiti | undefined
  const forget = () => {
    const { cache = {} } = jiti ?? {}
    for (const path of Object.keys(cache)) if (path.startsWith(root + sep)) delete cache[path]
  }
  yield* Effect.addFinalizer(() => Effect.sync(forget))

  const load = async () => {
    for (const [path, content] of files) {
      await mkdir(dirname(join(root, path)), { recursive: true })
      await writeFile(join(root, path), content)
    }
    // The static build carries its compiler, so it also works inside the single executable.
    const [{ createJiti }, { default: pg }] = await Promise.all([import("jiti/static"), import("pg")])
    jiti = createJiti(join(root, entry), {
      fsCache: false,
      interopDefault: false,
      tryNative: false,
      virtualModules: { pg: { ...pg, default: pg, __esModule: true }, "@racona/sdk/server": {} },
    })
    return jiti.import(join(root, entry))
  }

  let loading: Promise<unknown> | undefined
  const find = async (name: string) => {
    const module = await (loading ??= load().catch((cause: unknown) => {
      forget()
      loading = undefined
      throw loadFailure(entry, root, cause)
    }))
    const exported = name !== "default" && Predicate.isObjectKeyword(module) && Object.hasOwn(module, name)
    const handler: unknown = exported ? Reflect.get(module, name) : undefined
    return typeof handler === "function" ? (handler as JobHandler) : undefined
  }
  const missingImports = async () => (jiti === undefined ? [] : findMissingImports(jiti, root, entry, files))
  return { find, missingImports, entry } satisfies Code
})
