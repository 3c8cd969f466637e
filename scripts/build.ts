// Builds dist/. Name parts to build only those: npm run build -- binary dashboard
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { copyFile, mkdir, rm, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { configJsonSchema } from "../src/jobs/external/config/schema.ts"
import { bundle, root } from "./bundle.ts"
import { inlineInCompiled } from "./inline-text-files.ts"

// Under any other NODE_ENV, the dashboard would get React's development build, with this folder's path in it.
const env = { ...process.env, NODE_ENV: "production" }

const node = async (...args: Array<string>) => {
  // Standard output stays clean for `npm pack --json`, which runs this.
  const [code] = await once(spawn(process.execPath, args, { cwd: root, env, stdio: ["ignore", 2, 2] }), "exit")
  if (code !== 0) throw new Error(`node ${args.join(" ")} failed.`)
}

const parts: Readonly<Record<string, { readonly output: string; readonly build: () => Promise<unknown> }>> = {
  binary: { output: "dist/bin/cronqueue.js", build: () => bundle(join(root, "dist/bin")) },
  library: {
    output: "dist/index.js",
    build: async () => {
      for (const folder of ["async", "domain", "jobs", "programs", "public", "services", "testing"]) {
        await rm(join(root, "dist", folder), { recursive: true, force: true })
      }
      await node("node_modules/typescript/bin/tsc", "--project", "tsconfig.build.json")
      const commonJs = "domain/schedules/rrule-library.cjs"
      await copyFile(join(root, "src", commonJs), join(root, "dist", commonJs))
      await inlineInCompiled(join(root, "src/services"), join(root, "dist/services"))
    },
  },
  dashboard: {
    output: "dist/dashboard/index.html",
    build: () => node("node_modules/vite/bin/vite.js", "build", "dashboard", "--logLevel", "warn"),
  },
  database: { output: "dist/embedded.tar.gz", build: () => node("--import", "tsx", "scripts/embedded-dump.ts") },
  schema: {
    output: "cronqueue.schema.json",
    build: () => writeFile(join(root, "cronqueue.schema.json"), `${JSON.stringify(configJsonSchema(), null, 2)}\n`),
  },
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { missing: { type: "boolean" } } })
await mkdir(join(root, "dist"), { recursive: true })
await Promise.all(
  (positionals.length > 0 ? positionals : Object.keys(parts)).map(async (name) => {
    const part = parts[name]
    if (part === undefined) throw new Error(`No part is named "${name}". There are: ${Object.keys(parts).join(", ")}.`)
    if (values.missing && existsSync(join(root, part.output))) return
    const startedAt = performance.now()
    try {
      await part.build()
    } catch (error) {
      process.exitCode = 1
      return console.error(`Could not build ${part.output}: ${error instanceof Error ? error.message : String(error)}`)
    }
    console.error(`Built ${part.output} in ${((performance.now() - startedAt) / 1000).toFixed(1)} s`)
  }),
)
