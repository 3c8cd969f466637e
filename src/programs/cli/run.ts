import * as NodeServices from "@effect/platform-node/NodeServices"
import { Cause, Effect, Exit, Predicate, type Scope } from "effect"
import { Command, Flag, GlobalFlag } from "effect/cli"
import { complain, failureMessage } from "./failure.ts"
import { helpLayer } from "./help.ts"
import type { Binary } from "./host/binary.ts"
import { optional } from "./kit/flags.ts"
import { type CommandEntry, type CommandServices, Host } from "./kit/host.ts"
import { logsLayer } from "./kit/logs.ts"
import { JsonOutput, reserveOutputForJson } from "./kit/output.ts"
import { setRuntimeFlags } from "./runtime-flags.ts"

const fileSetting = <const Name extends string>(name: Name, description: string) =>
  GlobalFlag.Setting(name)({
    flag: optional(Flag.String(name).pipe(Flag.withMetavar("FILE"), Flag.withDescription(description))),
  })

const ConfigPath = fileSetting("config", "The config file (CRONQUEUE_CONFIG); default ./cronqueue.yaml where it exists")
const AppPath = fileSetting(
  "app",
  "A module whose default export is your Layer of handlers and sources (CRONQUEUE_APP)",
)

/** A command that is only named in a list needs no code, so all but the called ones are stand-ins. */
const loadCommands = (entries: ReadonlyArray<CommandEntry>, args: ReadonlyArray<string>) =>
  Effect.forEach(entries, ({ name, summary, load }) =>
    Effect.map(
      args.includes(name) || args.some((arg) => arg.startsWith("--completions"))
        ? Effect.promise(load)
        : Effect.succeed(Command.make(name)),
      (loaded) => {
        const command = loaded as Command.Command<string, never, unknown, unknown, CommandServices>
        return command.pipe(
          Command.withDescription(command.description ?? summary),
          Command.withShortDescription(summary),
        )
      },
    ),
  )

const hostFor = Effect.fnUntraced(function* (binary: Binary) {
  const paths = {
    config: (yield* ConfigPath) ?? (process.env["CRONQUEUE_CONFIG"] || undefined),
    app: (yield* AppPath) ?? (process.env["CRONQUEUE_APP"] || undefined),
  }
  const context = yield* Effect.context<Scope.Scope | Command.Environment>()
  const host = yield* Effect.cached(
    Effect.flatMap(
      Effect.promise(() => import("./host/make.ts")),
      ({ makeHost }) => Effect.provideContext(makeHost(binary, paths), context),
    ),
  )
  return Host.of({
    httpClient: Effect.flatMap(host, ({ httpClient }) => httpClient),
    wayToPass: Effect.flatMap(host, ({ wayToPass }) => wayToPass),
    migrations: Effect.flatMap(host, ({ migrations }) => migrations),
    migrate: Effect.flatMap(host, ({ migrate }) => migrate),
    doctor: Effect.flatMap(host, ({ doctor }) => doctor),
    configuredApp: Effect.flatMap(host, ({ configuredApp }) => configuredApp),
    wholeApp: Effect.flatMap(host, ({ wholeApp }) => wholeApp),
    serve: (options) => Effect.flatMap(host, ({ serve }) => serve(options)),
  })
})

/** The command line as one command, with the code of the subcommands that `args` name. */
export const rootCommand = (binary: Binary, args: ReadonlyArray<string>) =>
  Effect.map(loadCommands(binary.commands, args), (commands) =>
    Command.make("cronqueue").pipe(
      Command.withDescription("A job queue and scheduler on PostgreSQL, where work comes from sources."),
      Command.withSubcommands(commands),
      Command.provideEffect(Host, Effect.andThen(reserveOutputForJson, hostFor(binary))),
      Command.withGlobalFlags([JsonOutput, ConfigPath, AppPath]),
    ),
  )

/** The parser takes a flag's optional value only after `=`, and people write `--notify ann@example.com`. */
const withNotifyAddress = (args: ReadonlyArray<string>) =>
  args.flatMap((arg, index) => {
    if (arg === "--notify" && args[index + 1]?.includes("@")) return [`--notify=${args[index + 1]}`]
    return args[index - 1] === "--notify" && arg.includes("@") ? [] : [arg]
  })

/** One run of the command line. Signals and the end of the process are left to the caller. */
export const commandLine = (binary: Binary, typed: ReadonlyArray<string>) => {
  const args = withNotifyAddress(typed)
  return Effect.flatMap(rootCommand(binary, args), (root) =>
    Command.runWith(root, { version: binary.version })(args),
  ).pipe(Effect.scoped, Effect.provide([helpLayer, logsLayer(), NodeServices.layer]))
}

/** The exit code for how a command line ended. If it failed, this also says why on standard error. */
export const exitCodeOf = (exit: Exit.Exit<void, unknown>): number | string | undefined => {
  if (Exit.isSuccess(exit) || Cause.hasInterruptsOnly(exit.cause)) return process.exitCode ?? undefined
  const error = Cause.squash(exit.cause)
  if (Predicate.isTagged(error, "ShowHelp") && Predicate.hasProperty(error, "errors")) {
    return Array.isArray(error.errors) && error.errors.length > 0 ? 2 : 0
  }
  complain(failureMessage(exit.cause))
  return 1
}

const flushed = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write("", resolve))

/** Runs the command line and ends the process, even where a handler or a plugin has left a timer or a socket open. */
export const runBinary = (binary: Binary): void => {
  setRuntimeFlags()
  // A reader that has had enough, as `head` does, is no fault.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {})
  const fiber = Effect.runFork(commandLine(binary, process.argv.slice(2)))

  let signalledAt: number | undefined
  for (const [signal, code] of [
    ["SIGHUP", 129],
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const) {
    process.on(signal, () => {
      // npm passes on a Ctrl-C that the terminal has already sent, so only a later signal means "now".
      if (signal !== "SIGHUP" && signalledAt !== undefined && Date.now() - signalledAt > 1000) process.exit(code)
      signalledAt ??= Date.now()
      process.exitCode ??= code
      fiber.interruptUnsafe()
    })
  }

  fiber.addObserver((exit) => {
    const code = exitCodeOf(exit)
    void Promise.all([flushed(process.stdout), flushed(process.stderr)]).then(() => process.exit(code))
  })
}
