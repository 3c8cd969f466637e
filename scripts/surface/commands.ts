import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Option } from "effect"
import { CliOutput, Command, type HelpDoc } from "effect/cli"
import { binary } from "../../src/binary/binary.ts"
import { helpLayer } from "../../src/programs/cli/help.ts"
import { rootCommand } from "../../src/programs/cli/run.ts"

/** The help has a choice's values only in its description. */
const choicesOf = ({ description }: HelpDoc.ArgDoc | HelpDoc.FlagDoc) =>
  /\(choices: ([^)]+)\)/.exec(Option.getOrElse(description, () => ""))?.[1]?.replaceAll(", ", "|")

const argument = (doc: HelpDoc.ArgDoc) => {
  const name = `${choicesOf(doc) ?? doc.name}${doc.variadic ? "..." : ""}`
  return doc.required ? `<${name}>` : `[${name}]`
}

const flag = (doc: HelpDoc.FlagDoc) => {
  const value = doc.type === "boolean" ? "" : ` ${choicesOf(doc) ?? doc.type}`
  return `  ${[`--${doc.name}`, ...doc.aliases].join(", ")}${value}${doc.required ? " (required)" : ""}`
}

const helpOf = Effect.fnUntraced(function* (path: ReadonlyArray<string>) {
  const shown: Array<HelpDoc.HelpDoc> = []
  const keepHelp = CliOutput.layerPresenter({
    present: (event) => (event._tag === "Help" ? Effect.sync(() => void shown.push(event.helpDoc)) : Effect.void),
  })
  const run = Command.runWith(yield* rootCommand(binary, path), { version: binary.version })
  yield* Effect.provide(run([...path, "--help"]), keepHelp)
  return shown[0] ?? (yield* Effect.die(`cronqueue ${path.join(" ")} --help showed no help.`))
})

/** Every command with its arguments and flags, as `--help` has them. */
export const describeCommands = async (path: ReadonlyArray<string> = []): Promise<Array<string>> => {
  const help = await helpOf(path).pipe(
    Effect.scoped,
    Effect.provide([helpLayer, NodeServices.layer]),
    Effect.runPromise,
  )
  const flags = [...help.flags, ...(path.length === 0 ? (help.globalFlags ?? []) : [])]
  const lines = [["cronqueue", ...path, ...(help.args ?? []).map(argument)].join(" "), ...flags.map(flag).toSorted()]
  const subcommands = (help.subcommands ?? []).flatMap(({ commands }) => commands.map(({ name }) => name))
  for (const name of subcommands.toSorted()) lines.push(...(await describeCommands([...path, name])))
  return lines
}
