import { Effect, Predicate } from "effect"
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join, sep } from "node:path"
import { messageOf } from "../../../index.ts"
import type { JobHandler } from "../shared/contract.ts"
import { jobsModuleOf, type PackageFiles } from "../package/read.ts"

/** One revision of a plugin's code. */
export interface Code {
  /** Loads the code on first use. Rejects where it does not load, and gives nothing where there is no such export. */
  readonly find: (name: string) => Promise<JobHandler | undefined>
  readonly entry: string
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
  let forget = () => {}
  yield* Effect.addFinalizer(() => Effect.sync(() => forget()))

  const load = async () => {
    for (const [path, content] of files) {
      await mkdir(dirname(join(root, path)), { recursive: true })
      await writeFile(join(root, path), content)
    }
    // The static build carries its compiler, so it also works inside the single executable.
    const [{ createJiti }, { default: pg }] = await Promise.all([import("jiti/static"), import("pg")])
    const jiti = createJiti(join(root, entry), {
      fsCache: false,
      interopDefault: false,
      tryNative: false,
      virtualModules: { pg: { ...pg, default: pg, __esModule: true }, "@racona/sdk/server": {} },
    })
    forget = () => {
      for (const path of Object.keys(jiti.cache)) if (path.startsWith(root + sep)) delete jiti.cache[path]
    }
    return jiti.import(join(root, entry))
  }

  let loading: Promise<unknown> | undefined
  const find = async (name: string) => {
    const module = await (loading ??= load().catch((cause: unknown) => {
      forget()
      loading = undefined
      const reason = messageOf(cause)
        .replaceAll(root + sep, "")
        .replace(/\s+/g, " ")
        .trim()
      throw new Error(`${entry} could not be loaded: ${reason}`)
    }))
    const exported = name !== "default" && Predicate.isObjectKeyword(module) && Object.hasOwn(module, name)
    const handler: unknown = exported ? Reflect.get(module, name) : undefined
    return typeof handler === "function" ? (handler as JobHandler) : undefined
  }
  return { find, entry } satisfies Code
})
