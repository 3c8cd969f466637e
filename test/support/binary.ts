import { type ChildProcess, spawn } from "node:child_process"
import { createHash } from "node:crypto"
import { existsSync } from "node:fs"
import { mkdir, mkdtemp, readdir, rename, rm, stat, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { Effect, Exit, Scope } from "effect"
import { bundle, root } from "../../scripts/bundle.ts"
import { hasPostgres, migratedPostgresUrl } from "./databases.ts"
import { type Finished, runInProcess, type Variables } from "./in-process.ts"
import { noOutsideServices } from "./outside-services.ts"

const revisionOfSources = async () => {
  const sources = (await readdir(join(root, "src"), { recursive: true })).map((path) => join("src", path))
  const paths = [...sources, "scripts/bundle.ts", "package-lock.json"].toSorted()
  const times = await Promise.all(paths.map(async (path) => (await stat(join(root, path))).mtimeMs))
  return createHash("sha256")
    .update(JSON.stringify([paths, times]))
    .digest("hex")
    .slice(0, 12)
}

const buildBinary = async () => {
  const folder = join(root, "build", `bin-${await revisionOfSources()}`)
  // Test files start together. The first builds and the rest wait, but not for ever: it may have been killed.
  const claim = `${folder}-claimed`
  const isFirst = (await mkdir(claim, { recursive: true })) !== undefined
  const patience = Date.now() + (isFirst ? 0 : 60_000)
  while (!existsSync(folder) && existsSync(claim) && Date.now() < patience) await setTimeout(100)
  if (!existsSync(folder)) {
    const draft = `${folder}-${process.pid}`
    await bundle(draft)
      .then(() => rename(draft, folder).catch(() => rm(draft, { recursive: true })))
      .finally(() => rm(claim, { recursive: true, force: true }))
    for (const name of await readdir(dirname(folder))) {
      const old = join(dirname(folder), name)
      const age = Date.now() - ((await stat(old).catch(() => undefined))?.mtimeMs ?? Date.now())
      if (name.startsWith("bin-") && age > 1_200_000) await rm(old, { recursive: true, force: true })
    }
  }
  return join(folder, "cronqueue.js")
}

let built: Promise<string> | undefined

/** The binary as `npm run build` bundles it, made from the sources as they are now. */
export const binaryPath = (): Promise<string> => (built ??= buildBinary())

export type { Finished }

export interface Running {
  readonly child: ChildProcess
  readonly finished: Promise<Finished>
  /** Waits until what it has printed, on either stream, matches. */
  readonly printed: (pattern: RegExp) => Promise<RegExpExecArray>
  readonly stop: (signal?: NodeJS.Signals) => Promise<Finished>
}

/**
 * A new folder with `files` in it, in which the binary runs with none of this process's own settings.
 *
 * `run` and `json` call a command in this process, one at a time. `start`, `spawn` and `serve` give it a process of its
 * own: use them for signals, real exit codes, standard input and commands that have to overlap. `command` names another
 * form of the binary, such as the single executable, and then every call starts that.
 */
export const makeProject = async (
  files: Readonly<Record<string, string | Uint8Array>> = {},
  variables: Variables = {},
  command?: readonly [string, ...Array<string>],
) => {
  const [program, ...before] = command ?? [process.execPath, await binaryPath()]
  const folder = await mkdtemp(join(tmpdir(), "cronqueue-test-"))
  const started = new Set<Running>()
  const removal = new AbortController()
  const environment = (more: Variables = {}) => ({
    PATH: process.env["PATH"],
    ...noOutsideServices,
    ...variables,
    ...more,
  })

  const write = async (path: string, content: string | Uint8Array) => {
    await mkdir(dirname(join(folder, path)), { recursive: true })
    await writeFile(join(folder, path), content)
  }
  for (const [path, content] of Object.entries(files)) await write(path, content)

  const start = (args: ReadonlyArray<string>, options: { env?: Variables; input?: string } = {}): Running => {
    const child = spawn(program, [...before, ...args], { cwd: folder, env: environment(options.env) })
    child.stdin.on("error", () => {}).end(options.input)
    const output = { stdout: "", stderr: "" }
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        output[name] += text
        child.emit("output")
      })
    }
    const finished = new Promise<Finished>((resolve) => child.on("close", (code) => resolve({ code, ...output })))
    const running: Running = {
      child,
      finished,
      printed: (pattern) =>
        new Promise((resolve, reject) => {
          const look = () => {
            const match = pattern.exec(output.stdout + output.stderr)
            if (match !== null) resolve(match)
          }
          child.on("output", look)
          look()
          void finished.then(() => reject(new Error(`It ended before printing ${pattern}:\n${output.stderr}`)))
        }),
      stop: (signal = "SIGTERM") => {
        child.kill(signal)
        return finished
      },
    }
    started.add(running)
    return running
  }

  const runWith = (env: Variables, ...args: Array<string>) =>
    command === undefined
      ? runInProcess(args, { cwd: folder, env: environment(env), signal: removal.signal })
      : start(args, { env }).finished

  const run = (...args: Array<string>) => runWith({}, ...args)

  return {
    folder,
    write,
    start,
    run,
    /** `run` with more environment variables. */
    runWith,
    /** Runs a command to its end in a process of its own. */
    spawn: (...args: Array<string>) => start(args).finished,
    /** Runs a command with `--json`, and fails unless it exits 0. */
    json: async <A = Record<string, unknown>>(...args: Array<string>): Promise<A> => {
      const { code, stdout, stderr } = await run(...args, "--json")
      if (code !== 0) throw new Error(`cronqueue ${args.join(" ")} exited with ${code}:\n${stderr}`)
      return JSON.parse(stdout) as A
    },
    /** Starts `serve` on a free port, and waits until it listens. */
    serve: async (args: ReadonlyArray<string> = [], env: Variables = {}) => {
      const running = start(["serve", "--port", "0", ...args], { env })
      const [, url = ""] = await running.printed(/the API at (http:\/\/[^\s"]+)/)
      return { ...running, url }
    },
    /** Ends what still runs, and deletes the folder. */
    remove: async () => {
      removal.abort()
      await Promise.all([...started].map((running) => running.stop("SIGKILL")))
      await rm(folder, { recursive: true, force: true })
    },
  }
}

export type Project = Awaited<ReturnType<typeof makeProject>>

/** A project on PostgreSQL where there is one, for tests that need no particular database. A new data folder costs seconds. */
export const makeProjectOnAnyDatabase = async (
  files: Parameters<typeof makeProject>[0] = {},
  variables: Variables = {},
): Promise<Project> => {
  if (!hasPostgres) return makeProject(files, variables)
  const scope = Scope.makeUnsafe()
  const url = await Effect.runPromise(Scope.provide(migratedPostgresUrl, scope))
  const project = await makeProject(files, {
    DATABASE_URL: url,
    CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
    ...variables,
  })
  return { ...project, remove: () => project.remove().then(() => Effect.runPromise(Scope.close(scope, Exit.void))) }
}
