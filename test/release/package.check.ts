import { execFile } from "node:child_process"
import { cp, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join, relative } from "node:path"
import { pathToFileURL } from "node:url"
import { Effect } from "effect"
import { afterAll, beforeAll, describe, it } from "vitest"
import manifest from "../../package.json" with { type: "json" }
import { root } from "../../scripts/bundle.ts"
import { makeProject } from "../support/binary.ts"
import { freshPostgresUrl, hasPostgres } from "../support/databases.ts"
import { followTutorial } from "./tutorials.ts"

// Without the settings that `npm run` hands down, which name this checkout.
const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("npm_")))
// Prisma would look for updates, and download a program for migrations that generating a client does not need.
const env = { ...inherited, CHECKPOINT_DISABLE: "1", PRISMA_SCHEMA_ENGINE_BINARY: process.execPath }

const run = (cwd: string, program: string, ...args: Array<string>) =>
  new Promise<string>((resolve, reject) =>
    execFile(program, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout) =>
      error === null ? resolve(stdout) : reject(new Error(`${error.message}\n${stdout}`)),
    ),
  )

const tool = (name: string) => join(root, "node_modules/.bin", name)

const work = await mkdtemp(join(tmpdir(), "cronqueue-package-"))
const tarball = join(work, `cronqueue-${manifest.version}.tgz`)
const consumerOf = (origin: string) => join(work, origin)
const installedFrom = (origin: string) => join(consumerOf(origin), "node_modules/cronqueue")

const entryPoints = Object.keys(manifest.exports)
  .filter((path) => !path.endsWith(".json"))
  .map((path) => join("cronqueue", path))

/** A repository of the checkout as it is now, committed or not. */
const makeRepository = async () => {
  const repository = join(work, "cronqueue.git")
  const git = (...args: Array<string>) => run(root, "git", "--git-dir", repository, "--work-tree", root, ...args)
  await run(work, "git", "init", "--bare", repository)
  await git("add", "--all")
  await git("-c", "user.name=check", "-c", "user.email=check@example.test", "commit", "--no-gpg-sign", "-m", "Check")
  return `git+${pathToFileURL(repository).href}`
}

const install = async (origin: string, address: string) => {
  const folder = consumerOf(origin)
  await cp(join(root, "test/release/fixtures/consumer"), folder, { recursive: true })
  const imports = entryPoints.map((name, index) => `export * as entry${index} from "${name}"\n`)
  await writeFile(join(folder, "entry-points.ts"), imports.join(""))
  const others = (["effect", "@types/node"] as const).map((name) => `${name}@${manifest.devDependencies[name]}`)
  await run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", address, ...others)
}

/** The Express example and a test of Prisma, in a project that does not name Effect. */
const installWithoutEffect = async () => {
  const folder = consumerOf("async")
  await cp(join(root, "test/release/fixtures/async"), folder, { recursive: true })
  await cp(join(root, "examples/express"), join(folder, "express"), { recursive: true })
  const versions = { ...manifest.dependencies, ...manifest.devDependencies }
  const names = [
    "express",
    "zod",
    "tsx",
    "drizzle-orm",
    "pg",
    "postgres",
    "kysely",
    "@types/express",
    "@types/pg",
    "@types/node",
  ] as const
  const others = names.map((name) => `${name}@${versions[name]}`)
  await run(
    folder,
    "npm",
    "install",
    "--ignore-scripts",
    "--prefer-offline",
    "--no-audit",
    "--no-fund",
    tarball,
    ...others,
  )
  await run(folder, join(folder, "node_modules/.bin/prisma"), "generate", "--schema", "schema.prisma")
  await run(folder, tool("tsc"))
}

const filesIn = async (folder: string) =>
  (await readdir(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !path.startsWith("node_modules/"))
    .toSorted()

// The tarball takes dist/ as it has been built, so that other checks can read that meanwhile.
const packed = run(root, "npm", "pack", "--ignore-scripts", "--pack-destination", work)
const installed = {
  pack: packed.then(() => install("pack", tarball)),
  async: packed.then(installWithoutEffect),
  git: makeRepository().then((address) => install("git", address)),
}
beforeAll(() => Promise.allSettled(Object.values(installed)).then(() => Promise.all(Object.values(installed))))
afterAll(() => rm(work, { recursive: true, force: true }))

describe.concurrent.for(["pack", "git"])("installed from %s", (origin) => {
  const folder = consumerOf(origin)

  it("the command runs a job, and serves the dashboard", async ({ expect, onTestFinished }) => {
    const config = await readFile(join(folder, "cronqueue.yaml"))
    const project = await makeProject({ "cronqueue.yaml": config }, {}, [join(folder, "node_modules/.bin/cronqueue")])
    onTestFinished(project.remove)
    const { url } = await project.serve(["--manual"])
    await project.json("enqueue", "keep", "--payload", '{"n": 7}')
    expect(await project.json("tick")).toMatchObject({ failed: 0 })
    expect(JSON.parse(await readFile(join(project.folder, "kept.json"), "utf8"))).toEqual({ n: 7 })
    expect(await (await fetch(url)).text()).toContain("./assets/")
  })

  it("a strict TypeScript project imports every entry point and runs a time-travel test", async ({ expect }) => {
    await run(folder, tool("tsc"))
    await run(folder, process.execPath, "out/entry-points.js")
    expect(await run(folder, process.execPath, "--test-reporter=tap", "out/statements.test.js")).toContain("# pass 1")
  })
})

describe.concurrent("a project without Effect", () => {
  const folder = consumerOf("async")
  const test = (...args: Array<string>) => run(folder, process.execPath, "--test-reporter=tap", ...args)

  it("passes the Express example's time-travel test", async ({ expect }) => {
    expect(await test("out/express/service.test.js")).toContain("# pass 1")
  })

  it("enqueues and completes jobs in Prisma's transactions", async ({ expect }) => {
    const passing = (...url: Array<string>) => Effect.promise(() => test("out/prisma.test.js", ...url))
    const output = hasPostgres ? Effect.flatMap(freshPostgresUrl, passing) : passing()
    expect(await Effect.runPromise(Effect.scoped(output))).toContain("# pass 1")
  })

  it("compiles without reading a file of Effect's", async ({ expect }) => {
    const files = await run(folder, tool("tsc"), "--listFilesOnly")
    expect(files).toContain("cronqueue/dist/async/index.d.ts")
    expect(files).not.toMatch(/node_modules\/@?effect\//)
  })
})

describe.concurrent("the tutorials", () => {
  it.for([
    ["typescript", "async", /^Sent the digest to sales@example.com[^]*State +succeeded[^]*pass 1/m],
    ["effect", "pack", /statements\/acme[^]*"globex" is paused[^]*2027-02-01 07:00:00-05:00 +ran .* late/],
    ["any-language", "pack", /"id":1[^]*Enqueued job 2[^]*Enqueued job 3 for nightly/],
    ["office", "pack", /anna[^]*http:\/\/127\.0\.0\.1:\d+\/#\/\S+/],
  ] as const)("%s can be followed", async ([name, origin, expected], { expect }) => {
    const printed = await followTutorial(`docs/tutorials/${name}.md`, join(work, name), consumerOf(origin))
    expect(printed).toMatch(expected)
  })
})

describe.concurrent("the tarball", () => {
  it("has the compiler say what to do about a handler's error that has no class", ({ expect }) =>
    expect(run(consumerOf("pack"), tool("tsc"), "--project", "refused")).rejects.toThrow("Add Down to 'errors'"))

  it("passes publint", () => run(work, tool("publint"), "--strict", tarball))

  it("passes attw", () => run(work, tool("attw"), "--profile", "esm-only", "--no-definitely-typed", tarball))

  it("holds what a git install builds, and no path of this machine", async ({ expect }) => {
    const files = await filesIn(installedFrom("pack"))
    expect(files).toEqual(await filesIn(installedFrom("git")))
    expect(files.filter((path) => !/^(dist|docs)\//.test(path))).toEqual([
      "LICENSE",
      "README.md",
      "cronqueue.schema.json",
      "package.json",
    ])
    for (const path of files) {
      expect((await readFile(join(installedFrom("pack"), path))).includes(root), path).toBe(false)
    }
    expect((await stat(tarball)).size).toBeLessThan(12e6)
  })

  it("loads no mail, PDF, XML, HTTP or embedded-database code with the main entry point", async ({ expect }) => {
    const loaded = (await run(consumerOf("pack"), process.execPath, "list-imports.js")).trim().split("\n")
    const packages = new Set(loaded.flatMap((url) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? []))
    expect([...packages].toSorted()).toEqual([
      "@effect/sql-pg",
      "croner",
      "cronqueue",
      "cronstrue",
      "effect",
      "fastest-levenshtein",
      "pg-connection-string",
    ])
    // Effect's Schema itself loads the types of headers and cookies, so only its Http modules count.
    const unwanted = /^node:http|cronqueue\/dist\/(jobs|programs\/(cli|http))\/|effect\/dist\/http(-api\/|\/Http)/
    expect(loaded.filter((url) => unwanted.test(url))).toEqual([])
  })
})
