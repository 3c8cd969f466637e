import { readFile, chmod, rm } from "node:fs/promises"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { build, type Plugin } from "esbuild"

export const root = fileURLToPath(new URL("..", import.meta.url))

const barrelImport = /^import \{([^}]+)\} from "(effect(?:\/[a-z-]+)?)";?$/gm

/**
 * Rewrites `import { Effect } from "effect"` as `import * as Effect from "effect/Effect"`. Otherwise every chunk
 * depends on all that the index exports, and `--help` has to load the whole of Effect.
 */
export const directEffectImports: Plugin = {
  name: "direct-effect-imports",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      loader: "ts",
      contents: (await readFile(path, "utf8")).replaceAll(barrelImport, (_, names: string, barrel: string) =>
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
      ),
    }))
  },
}

/** Large libraries that load on first use anyway, or that read files beside their own. */
const external = ["@electric-sql/pglite", "imapflow", "jiti", "nodemailer", "pg", "undici", "unpdf", "ws"]

/** Bundles the binary as `cronqueue.js` in `folder`, which has to be two levels below the package. */
export const bundle = async (folder: string): Promise<void> => {
  await rm(folder, { recursive: true, force: true })
  await build({
    absWorkingDir: root,
    entryPoints: { cronqueue: "src/main.ts" },
    outdir: folder,
    // That puts a chunk as deep as a file in src/services/database, whose path to the embedded dump then still holds.
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.20",
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    external,
    plugins: [directEffectImports],
    // CommonJS dependencies call `require` for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    logLevel: "warning",
  })
  await chmod(join(folder, "cronqueue.js"), 0o755)
}
