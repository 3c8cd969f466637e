import { readFile, rm, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { build, type Plugin } from "esbuild"
import { inlinePgDump } from "./inline-pg-dump.ts"
import { inlineTextFiles } from "./inline-text-files.ts"

export const root = fileURLToPath(new URL("..", import.meta.url))

/** Where `npm run build:binary` puts the single executable. It is outside dist/, which is published. */
export const executablePath = join(root, "build/cronqueue")

const barrelImport = /^import \{([^}]+)\} from "(effect(?:\/[a-z-]+)?)";?$/gm

/**
 * Rewrites `import { Effect } from "effect"` as `import * as Effect from "effect/Effect"`. Otherwise every chunk
 * depends on all that the index exports, and `--help` has to load the whole of Effect.
 */
const directEffectImports = (code: string) =>
  code.replaceAll(barrelImport, (_, names: string, barrel: string) =>
    names
      .split(",")
      .map((name) => name.trim())
      .filter((name) => name !== "" && !name.startsWith("type "))
      .map((name) => {
        const [exported = "", local = exported] = name.split(/\s+as\s+/)
        return /^[A-Z]/.test(exported)
          ? `import * as ${local} from "${barrel}/${exported}";`
          : `import { ${name} } from "effect/Function";`
      })
      .join(" "),
  )

/** Loads the project's source files in the form that a bundle needs. */
export const preparedSources: Plugin = {
  name: "prepared-sources",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      loader: "ts",
      contents: inlineTextFiles(directEffectImports(await readFile(path, "utf8")), path),
    }))
  },
}

/** Large libraries that load on first use anyway, or that read files beside their own. */
export const libraries = ["@electric-sql/pglite", "imapflow", "jiti/static", "nodemailer", "pg"]

const bundleInto = (outdir: string, plugins: ReadonlyArray<Plugin>) =>
  build({
    absWorkingDir: root,
    entryPoints: ["src/binary/main.ts"],
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.20",
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    external: libraries,
    plugins: [...plugins, preparedSources, inlinePgDump],
    // CommonJS dependencies call `require` for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    logLevel: "warning",
  })

export const withoutAppLoader: Plugin = {
  name: "without-app-loader",
  setup: (bundler) => bundler.onResolve({ filter: /\/user-app\.ts$/ }, () => ({ external: true })),
}

/** The expression by which a launcher chooses its bundle. */
export const bundleName =
  'process.env.CRONQUEUE_APP || process.argv.some((arg) => /^--app(=|$)/.test(arg)) ? "whole" : "lean"'

const launcher = `#!/usr/bin/env node
import module from "node:module"

module.enableCompileCache?.()
await import("./" + (${bundleName}) + "/main.js")
`

/**
 * Bundles the binary as `cronqueue.js` in `folder`. An app may use any part of Effect, so it gets a bundle with all
 * of it; every other run starts sooner from one that has only what the binary uses.
 *
 * `folder` has to be two levels below the package. A bundle is then as deep as src/services/database, and that
 * folder's path to the embedded database's dump still holds.
 */
export const bundle = async (folder: string): Promise<void> => {
  await rm(folder, { recursive: true, force: true })
  await Promise.all([bundleInto(join(folder, "lean"), [withoutAppLoader]), bundleInto(join(folder, "whole"), [])])
  await writeFile(join(folder, "cronqueue.js"), launcher, { mode: 0o755 })
}
