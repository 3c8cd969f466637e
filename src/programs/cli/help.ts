import { Effect, Layer, Option } from "effect"
import { CliConfig, type CliError, CliOutput, GlobalFlag, type HelpDoc } from "effect/cli"
import { complain, oneLine } from "./failure.ts"

const sentenceOf = (error: CliError.CliError) => {
  const [fault = ""] = error.message.split("\n\n")
  const [guess] = "suggestions" in error ? error.suggestions : []
  return `${oneLine(fault).replace(/\.?$/, ".")}${guess === undefined ? "" : ` Did you mean ${guess}?`}`
}

/** The built-in flags list their choices twice, which pushes every description off the screen. */
const briefly: Readonly<Record<string, Pick<HelpDoc.FlagDoc, "type" | "description">>> = {
  completions: {
    type: "SHELL",
    description: Option.some("Print a completion script for bash, zsh, fish or powershell"),
  },
  "log-level": { type: "LEVEL", description: Option.some("debug, info (the default), warn, error or none") },
}

const present = (event: CliOutput.Presenter.Event) => {
  if (event._tag === "Version") return CliOutput.defaultPresenter.present(event)
  if (event._tag === "InvalidInvocation") {
    // One line, where the default would bury the fault under the whole help page.
    const faults = event.errors.map(sentenceOf).join(" ")
    return Effect.sync(() => complain(`${faults} See: ${event.commandPath.join(" ")} --help`))
  }
  const globalFlags = event.helpDoc.globalFlags?.map((flag) => ({ ...flag, ...briefly[flag.name] }))
  return CliOutput.defaultPresenter.present({ ...event, helpDoc: { ...event.helpDoc, globalFlags } })
}

/** How help and mistakes in a command line are shown. */
export const helpLayer = Layer.merge(
  CliConfig.layer({ builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions, GlobalFlag.LogLevel] }),
  CliOutput.layerPresenter({ present }),
)
