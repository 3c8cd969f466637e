import { Console as NodeConsole } from "node:console"
import { Readable, Writable } from "node:stream"
import { ConfigProvider, Console, Context, Effect, Fiber } from "effect"
import { binary } from "../../src/binary/binary.ts"
import { commandLine, exitCodeOf } from "../../src/programs/cli/run.ts"

export interface Finished {
  readonly code: number | null
  readonly stdout: string
  readonly stderr: string
}

export type Variables = Readonly<Record<string, string | undefined>>

interface Surroundings {
  readonly cwd: string
  readonly env: Variables
  /** Interrupts the command, so that one which hangs does not hold up the tests after it. */
  readonly signal: AbortSignal
}

// Effect keeps each of these defaults from its first use, which must not be while a command has replaced them.
Context.get(Context.empty(), ConfigProvider.ConfigProvider)
Context.get(Context.empty(), Console.Console)

const collector = () => {
  const chunks: Array<Buffer> = []
  const stream = new Writable({
    write(chunk: Buffer, _, done) {
      chunks.push(chunk)
      done()
    },
  })
  return { stream, text: () => Buffer.concat(chunks).toString() }
}

/** Replaces properties of an object, and gives the function that puts them back. */
const replace = (target: object, values: Readonly<Record<string, unknown>>) => {
  const originals = Object.keys(values).map((name) => [name, Object.getOwnPropertyDescriptor(target, name)] as const)
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(target, name, { value, configurable: true, writable: true })
  }
  return () => originals.forEach(([name, original]) => Object.defineProperty(target, name, original ?? {}))
}

const runAlone = async (args: ReadonlyArray<string>, { cwd, env, signal }: Surroundings): Promise<Finished> => {
  const [stdout, stderr] = [collector(), collector()]
  const ownConsole = new NodeConsole(stdout.stream, stderr.stream)
  const before = { cwd: process.cwd(), exitCode: process.exitCode }
  process.chdir(cwd)
  process.exitCode = undefined
  const restoreConsole = replace(globalThis, { console: ownConsole })
  const restoreProcess = replace(process, {
    env: Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined)),
    stdin: Readable.from([]),
    stdout: stdout.stream,
    stderr: stderr.stream,
  })
  try {
    const command = commandLine(binary, args).pipe(
      Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromEnv()),
      Effect.provideService(Console.Console, ownConsole),
    )
    const exit = await Effect.runPromise(Fiber.await(Effect.runFork(command, { signal })))
    return { code: Number(exitCodeOf(exit) ?? 0), stdout: stdout.text(), stderr: stderr.text() }
  } finally {
    restoreProcess()
    restoreConsole()
    process.exitCode = before.exitCode
    process.chdir(before.cwd)
  }
}

let previous: Promise<unknown> = Promise.resolve()

/**
 * Runs a command line in this process, which spares it a start of Node and the loading of its code.
 *
 * Commands, apps and plugins all read `process` directly, so the command is lent this process's working folder,
 * environment, streams and exit code while it runs. There is only one of each, so commands take turns.
 */
export const runInProcess = (args: ReadonlyArray<string>, surroundings: Surroundings): Promise<Finished> => {
  const finished = previous.then(() => runAlone(args, surroundings))
  previous = finished.catch(() => {})
  return finished
}
