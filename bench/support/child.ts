import { type ChildProcess, fork } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, rmSync } from "node:fs"
import { basename, join } from "node:path"
import { fileURLToPath } from "node:url"
import { buildSync } from "esbuild"
import { builtFile, dist } from "./built.ts"
import type { Answer, Call } from "./parent.ts"

type Remote<Methods> = {
  [Name in keyof Methods]: Methods[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never
}

export interface Child<Methods> {
  readonly process: ChildProcess
  /** The methods that the child passed to `answerParent`. A call rejects if the child ends first. */
  readonly call: Remote<Methods>
  /** The end of what it has printed. */
  output(): string
  kill(): Promise<void>
}

const bundles = join(import.meta.dirname, "../build", String(process.pid))
const bundled = new Set<string>()
const living = new Set<ChildProcess>()

process.on("exit", () => {
  for (const child of living) child.kill("SIGKILL")
  rmSync(bundles, { recursive: true, force: true })
})

/** Children run as plain JavaScript, so that a TypeScript loader adds nothing to their time or memory. */
function bundle(entry: URL, inline: boolean): string {
  const outfile = join(bundles, basename(entry.pathname, ".ts") + ".mjs")
  if (bundled.has(outfile)) return outfile
  mkdirSync(bundles, { recursive: true })
  buildSync({
    entryPoints: [fileURLToPath(entry)],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    ...(inline
      ? {
          alias: { cronqueue: builtFile("index.js"), "cronqueue/workflow": builtFile("workflow.js") },
          external: ["@electric-sql/*"],
        }
      : { packages: "external" }),
  })
  bundled.add(outfile)
  return outfile
}

interface ChildOptions {
  readonly env?: Record<string, string>
  /** Bundles its libraries too, with the built package as "cronqueue". It then starts in a quarter of the time. */
  readonly inline?: boolean
}

/** Runs a module in a process of its own. `BENCH_NODE_ARGS` adds flags to it, and `BENCH_VERBOSE` shows its output. */
export function startChild<Methods>(entry: URL, { env, inline = false }: ChildOptions = {}): Child<Methods> {
  const child = fork(bundle(entry, inline), {
    execArgv: process.env.BENCH_NODE_ARGS?.split(" ") ?? [],
    env: { ...process.env, BENCH_DIST: dist, ...env },
    serialization: "advanced",
    silent: true,
  })
  living.add(child)

  let output = ""
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (chunk: Buffer) => {
      output = (output + chunk.toString()).slice(-20_000)
      if (process.env.BENCH_VERBOSE) process.stderr.write(chunk)
    })
  }

  const waiting = new Map<number, (answer: Answer) => void>()
  let calls = 0
  const ended = () => `The process ended (${child.signalCode ?? child.exitCode}).\n${output.slice(-2000)}`
  child.on("message", (answer: Answer) => waiting.get(answer.id)?.(answer))
  child.on("exit", () => {
    living.delete(child)
    for (const [id, settle] of waiting) settle({ id, error: ended() })
  })

  const send = (method: string, args: unknown[]) =>
    new Promise((resolve, reject) => {
      const id = calls++
      waiting.set(id, (answer) => {
        waiting.delete(id)
        if (answer.error === undefined) resolve(answer.value)
        else reject(new Error(answer.error))
      })
      child.send({ id, method, args } satisfies Call, (failure) => failure && waiting.get(id)?.({ id, error: ended() }))
    })

  return {
    process: child,
    call: new Proxy({} as Remote<Methods>, {
      get:
        (_, method: string) =>
        (...args: unknown[]) =>
          send(method, args),
    }),
    output: () => output,
    kill: async () => {
      if (child.kill("SIGKILL")) await once(child, "exit")
    },
  }
}
