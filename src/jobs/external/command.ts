import { ByteSize, Effect, Fiber, type PlatformError, Scope, Stream } from "effect"
import { ChildProcess } from "effect/process"
import { JobError } from "../../index.ts"
import { endWithEngine } from "./guardian.ts"

/** A program to run, with no shell. */
export interface Program {
  readonly command: readonly [string, ...Array<string>]
  readonly cwd: string
  /** Added to this process's environment. `undefined` takes a variable out. */
  readonly env: Readonly<Record<string, string | undefined>>
}

type Output = Stream.Stream<Uint8Array, PlatformError.PlatformError>

// Past the log's own limit, so that the log still marks the line as cut.
const longestLine = 2000

/** Unlike `Stream.splitLines`, it holds no more than one short line, whatever a program prints. */
const forEachLine = (output: Output, onLine: (line: string) => void) =>
  Effect.suspend(() => {
    let open = ""
    const emit = (line: string) => line.trim() !== "" && onLine(line.trimEnd().slice(0, longestLine))
    return Stream.runForEach(Stream.decodeText(output), (text) =>
      Effect.sync(() => {
        const lines = (open + text).split("\n")
        open = (lines.pop() ?? "").slice(0, longestLine)
        lines.forEach(emit)
      }),
    ).pipe(Effect.ensuring(Effect.sync(() => emit(open))))
  })

const classByExitCode: Readonly<Record<number, "transient" | "permanent">> = { 75: "transient", 65: "permanent" }

const cannotRun = ({ command, cwd }: Program, { reason }: PlatformError.PlatformError) => {
  const cause =
    reason.module === "FileSystem"
      ? `its working folder ${cwd} cannot be opened`
      : reason._tag === "NotFound"
        ? `it is not on the PATH or in ${cwd}`
        : reason._tag === "PermissionDenied"
          ? "it is not executable"
          : `the system refused it (${reason._tag})`
  // The platform's own message is left out: it quotes the arguments, which may hold a secret.
  return new JobError({ class: "other", code: "CannotRun", message: `Cannot run "${command[0]}": ${cause}.` })
}

/** Runs a program to its end. Interrupting it ends the program's whole process group. */
const execute = (
  program: Program,
  input: string,
  readStdout: (stdout: Output) => Effect.Effect<void, JobError | PlatformError.PlatformError>,
  onStderr: (line: string) => void,
) =>
  Effect.gen(function* () {
    const [name, ...args] = program.command
    // Closed after the program has ended, so that it is guarded through its last two seconds as well.
    const guarded = yield* Scope.fork(yield* Effect.scope)
    const child = yield* ChildProcess.make(name, args, {
      cwd: program.cwd,
      env: program.env,
      extendEnv: true,
      forceKillAfter: "2 seconds",
      stdin: Stream.succeed(new TextEncoder().encode(input)),
    })
    yield* Scope.provide(endWithEngine(child.pid), guarded)
    let lastComplaint = ""
    const stdout = yield* Effect.forkScoped(readStdout(child.stdout))
    const stderr = yield* Effect.forkScoped(forEachLine(child.stderr, (line) => onStderr((lastComplaint = line))))
    const status = yield* Effect.raceFirst(child.exitStatus, Effect.andThen(Fiber.join(stdout), Effect.never))
    // What the program left running would hold its output open for ever.
    yield* Effect.ignore(child.kill({ forceKillAfter: "2 seconds" }))
    yield* Effect.timeoutOption(Fiber.awaitAll([stdout, stderr]), "2 seconds")
    if (status._tag === "Exited" && status.code === 0) return
    const ending = status._tag === "Exited" ? `exited with code ${status.code}` : `was ended by ${status.signal}`
    return yield* new JobError({
      class: (status._tag === "Exited" ? classByExitCode[status.code] : undefined) ?? "other",
      code: status._tag === "Exited" ? `Exit${status.code}` : status.signal,
      message: `"${name}" ${ending}${lastComplaint === "" ? "." : `: ${lastComplaint.slice(0, 300)}`}`,
    })
  }).pipe(
    Effect.scoped,
    Effect.catchTag("PlatformError", (error) => cannotRun(program, error)),
  )

/** Runs a program with `input` on its standard input, and hands each line that it prints to `log`. */
export const runProgram = (program: Program, input: string, log: (line: string, level: "info" | "warn") => void) =>
  execute(
    program,
    input,
    (stdout) => forEachLine(stdout, (line) => log(line, "info")),
    (line) => log(line, "warn"),
  )

/** Runs a program and gives the bytes that it printed. */
export const readProgram = Effect.fnUntraced(function* (program: Program, maxMegabytes: number) {
  const message = `"${program.command[0]}" printed more than the limit of ${maxMegabytes} MB.`
  const chunks: Array<Uint8Array> = []
  const collect = (stdout: Output) =>
    stdout.pipe(
      Stream.mapError((error) => cannotRun(program, error)),
      Stream.limitBytes(ByteSize.mebibytes(maxMegabytes), () =>
        Stream.fail(new JobError({ class: "permanent", message })),
      ),
      Stream.runForEach((chunk) => Effect.sync(() => chunks.push(chunk))),
    )
  yield* execute(program, "", collect, () => {})
  return Buffer.concat(chunks)
})
