import { Effect, Redacted } from "effect"
import { Prompt } from "effect/cli"
import { CommandFailed } from "../../../cli.ts"

/** A secret from the environment, or else typed unseen. No flag takes one, since `ps` and shell history show flags. */
export const askSecret = Effect.fnUntraced(function* (label: string, variable: string) {
  const given = process.env[variable]
  if (given) return given
  if (process.stdin.isTTY) return Redacted.value(yield* Prompt.run(Prompt.Hidden({ message: label })))
  return yield* new CommandFailed({
    message: `${label} is missing. Set ${variable}, or run this in a terminal to be asked.`,
  })
})
