// Builds build/cronqueue: the Node that runs this script, with the binary, the dashboard and the embedded database in it.
import { execFile } from "node:child_process"
import { chmod, copyFile, cp, mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises"
import { dirname, join, relative } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { build, type BuildOptions } from "esbuild"
import { bundleName, preparedSources, executablePath, libraries, root, withoutAppLoader } from "./bundle.ts"
import { inlinePgDump } from "./inline-pg-dump.ts"

const fuse = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2"

const refuse = (message: string) => {
  console.error(message)
  process.exit(1)
}

if (process.platform !== "linux") refuse("The executable is built on Linux, for Linux. Elsewhere, use the Dockerfile.")
if (!(await readFile(process.execPath)).includes(fuse)) {
  refuse(
    `${process.execPath} cannot become a single executable: it keeps Node in a shared library, as the builds of conda ` +
      `and most distributions do. Put a Node from nodejs.org first on the PATH, and run this again.`,
  )
}

await mkdir(dirname(executablePath), { recursive: true })
const work = await mkdtemp(`${executablePath}-`)
/** Every file in here becomes an asset of the executable, under its path. */
const assets = join(work, "assets")

// V8 takes a code cache only under the flags that made it, so NODE_OPTIONS must not reach these.
const node = (cwd: string, ...args: Array<string>) => promisify(execFile)(process.execPath, args, { cwd, env: {} })
const fileOf = (module: string) => fileURLToPath(import.meta.resolve(module))

const bundleAsset = (name: string, { banner = "", ...options }: Omit<BuildOptions, "banner"> & { banner?: string }) =>
  build({
    absWorkingDir: root,
    outfile: join(assets, name),
    bundle: true,
    format: "cjs",
    platform: "node",
    target: `node${process.versions.node}`,
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    define: { "import.meta.url": "__url", "import.meta.resolve": "undefined" },
    banner: { js: `${banner}"use strict";var __url=require("node:url").pathToFileURL(process.execPath).href;` },
    logLevel: "warning",
    ...options,
  })

/** Runs a bundle and saves all that V8 compiled on the way, which halves the time that it takes to start. */
const warmUp = `
const [, , name] = process.argv
const { readFileSync, writeFileSync } = require("node:fs")
const script = new (require("node:vm").Script)(readFileSync(name + ".js", "utf8"))
require("node:v8").setFlagsFromString = () => {}
process.on("exit", () => writeFileSync(name + ".cache", script.createCachedData()))
process.argv.splice(2, 1, "migrate", "--print")
script.runInThisContext()(require)
`

const binary = async (name: "lean" | "whole") => {
  await bundleAsset(`${name}.js`, {
    stdin: { contents: 'import "./src/binary/main.ts"', resolveDir: root },
    external: libraries,
    plugins: [...(name === "lean" ? [withoutAppLoader] : []), preparedSources, inlinePgDump],
    // Code from a cache cannot call import().
    supported: { "dynamic-import": false },
    banner: "(require=>{",
    footer: { js: "})" },
  })
  await writeFile(join(work, `warm-${name}.cjs`), warmUp)
  await node(assets, join(work, `warm-${name}.cjs`), name)
}

const library = (name: string) =>
  bundleAsset(`${name}.js`, {
    entryPoints: [fileOf(name)],
  })

const pdfReader = () =>
  bundleAsset("unpdf.js", {
    stdin: { contents: 'export { extractText, getDocumentProxy } from "unpdf"', resolveDir: root },
    format: "iife",
    globalName: "unpdf",
  })

const dataFiles = async () => {
  await node(root, "--import", "tsx", "scripts/build.ts", "dashboard", "database")
  const pglite = dirname(fileOf("@electric-sql/pglite"))
  for (const name of ["dashboard", "embedded.tar.gz"]) {
    await cp(join(root, "dist", name), join(assets, name), { recursive: true })
  }
  for (const name of ["pglite.data", "pglite.wasm"]) await cp(join(pglite, name), join(assets, name))
}

/** A library is compiled on first use, and as a module: only so can jiti `import()` an app's packages. */
const launcher = `
const { getAsset, getRawAsset } = require("node:sea")
const Module = require("node:module")
const loaded = {}
const compile = (name) => {
  const module = new Module(name)
  module._compile(getAsset(name + ".js", "utf8"), process.execPath)
  return module.exports
}
const fromDisk = Module.createRequire(process.execPath)
const load = (name) => (${JSON.stringify(libraries)}.includes(name) ? (loaded[name] ??= compile(name)) : fromDisk(name))

const name = ${bundleName}
const options = { filename: "cronqueue.js", cachedData: new Uint8Array(getRawAsset(name + ".cache")) }
new (require("node:vm").Script)(getAsset(name + ".js", "utf8"), options).runInThisContext()(load)
`

const inject = async () => {
  const files = (await readdir(assets, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
  const settings = {
    main: "launcher.js",
    output: "blob",
    disableExperimentalSEAWarning: true,
    assets: Object.fromEntries(files.map((file) => [relative(assets, file), file])),
  }
  await writeFile(join(work, settings.main), launcher)
  await writeFile(join(work, "sea.json"), JSON.stringify(settings))
  await node(work, "--experimental-sea-config", "sea.json")
  const draft = join(work, "cronqueue")
  await copyFile(process.execPath, draft)
  await chmod(draft, 0o755)
  await node(work, fileOf("postject/dist/cli.js"), draft, "NODE_SEA_BLOB", "blob", "--sentinel-fuse", fuse)
  await rename(draft, executablePath)
}

try {
  await Promise.all([binary("lean"), binary("whole"), ...libraries.map(library), pdfReader(), dataFiles()])
  await inject()
} finally {
  await rm(work, { recursive: true })
}
const megabytes = Math.round((await stat(executablePath)).size / 1e6)
console.error(`Built ${relative(root, executablePath)} (${megabytes} MB) from Node ${process.versions.node}`)
