import { Effect, Layer, Predicate } from "effect"
import { resolve } from "node:path"
import { CommandFailed } from "../kit/errors.ts"
import { readTextFile } from "../kit/files.ts"
import type { App } from "../kit/host.ts"
import type { Binary } from "./binary.ts"

type Loaders = Binary["sharedModules"]

/** The parts of Effect that the binary is built on. An app brings any others in its own node_modules. */
const effectModules: Loaders = {
  effect: () => import("effect"),
  "effect/http": () => import("effect/http"),
  "effect/process": () => import("effect/process"),
  "effect/sql": () => import("effect/sql"),
  "effect/encoding": () => import("effect/encoding"),
  "effect/workflow": () => import("effect/workflow"),
}

/** A module by name. `effect/http/Headers` is the member `Headers` of `effect/http`. */
const loaderOf = (loaders: Loaders, name: string) => {
  if (Object.hasOwn(loaders, name)) return loaders[name]
  const [, parent = "", member = ""] = /^(.+)\/([A-Z]\w*)$/.exec(name) ?? []
  const loadParent = Object.hasOwn(loaders, parent) ? loaders[parent] : undefined
  return loadParent && (async (): Promise<unknown> => Reflect.get(await loadParent(), member))
}

const importSharing = async (filename: string, source: string, loaders: Loaders): Promise<unknown> => {
  const { createJiti } = await import("jiti/static")
  const virtualModules = new Proxy<Record<string, unknown>>(
    {},
    {
      has: (_, name) => loaderOf(loaders, String(name)) !== undefined,
      get: (_, name) => loaderOf(loaders, String(name))?.(),
    },
  )
  const jiti = createJiti(filename, { virtualModules, fsCache: false, tryNative: false, tsconfigPaths: true })
  // Left to itself jiti hands plain JavaScript to Node, which knows nothing of the shared modules.
  return jiti.evalModule(source, { filename, async: true, forceTranspile: true })
}

/** Loads `--app`. Its imports of `effect` and `cronqueue` get this process's own modules, so it needs no node_modules. */
export const loadUserApp = Effect.fnUntraced(function* (path: string, loaders: Loaders) {
  const source = yield* readTextFile(path, 64)
  const module = yield* Effect.tryPromise({
    try: () => importSharing(resolve(path), source, { ...effectModules, ...loaders }),
    catch: (cause) => {
      const reason = (cause instanceof Error ? cause.message : String(cause)).replace(/\nRequire stack:.*/s, "")
      return new CommandFailed({ message: `Cannot load ${path}: ${reason.replaceAll(/\s+/g, " ").trim()}` })
    },
  })
  const app = Predicate.hasProperty(module, "default") ? module.default : module
  if (Layer.isLayer(app)) return app as App
  return yield* new CommandFailed({
    message: `${path} must export a Layer as its default, such as: export default Layer.mergeAll(MyJobLive, MySource)`,
  })
})
