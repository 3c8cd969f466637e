import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { buffer } from "node:stream/consumers"
import { ZipFile } from "yazl"

export type Files = Record<string, string | Uint8Array>

export const job = (overrides: object = {}) => ({ id: "work", handler: "work", schedule: "0 * * * *", ...overrides })

export const manifest = (overrides: object = {}) => ({
  id: "demo",
  name: "Demo",
  description: "A plugin for tests",
  version: "1.0.0",
  author: "cronqueue",
  entry: "dist/index.js",
  icon: "Box",
  permissions: ["database", "notifications", "file_access", "scheduler"],
  scheduledJobs: [job()],
  ...overrides,
})

/** A package's files: by default one hourly job, `work`, that does nothing. */
export const packageFiles = (overrides: object = {}, files: Files = {}): Files => ({
  "manifest.json": JSON.stringify(manifest(overrides)),
  "server/jobs.ts": "export const work = async () => {}",
  ...files,
})

const root = process.env["TEST_SCRATCH"] ?? tmpdir()

export const writeFiles = (files: Files, folder = mkdtempSync(join(root, "plugin-"))) => {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
  return folder
}

/** A plugin's folder. */
export const plugin = (overrides: object = {}, files: Files = {}) => writeFiles(packageFiles(overrides, files))

/** A plugin's folder whose job `work` has this body. */
export const pluginRunning = (body: string, overrides: object = {}, files: Files = {}) =>
  plugin(overrides, { "server/jobs.ts": `export const work = async (params: any, ctx: any) => { ${body} }`, ...files })

export const zip = (files: Files, options: { readonly compress?: boolean; readonly mode?: number } = {}) => {
  const archive = new ZipFile()
  for (const [path, content] of Object.entries(files)) archive.addBuffer(Buffer.from(content), path, options)
  archive.end()
  return buffer(archive.outputStream)
}
