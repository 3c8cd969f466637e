import { Data, Effect } from "effect"

/** Ends a command with one line on standard error and exit code 1. Name the cause and the remedy. */
export class CommandFailed extends Data.TaggedError("CommandFailed")<{ readonly message: string }> {}

/** Exits with code 1 once the command is done, and adds no message: for a command that has printed a bad result. */
export const exitAsFailed: Effect.Effect<void> = Effect.sync(() => {
  process.exitCode = 1
})
