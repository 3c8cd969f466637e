import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { apiClient, CommandFailed, optional, print, textArgument, textFlag, toggleFlag } from "../../../cli.ts"
import { dayFlag, languageFlag, saveAs } from "./file-flags.ts"
import { HandOverApi } from "./hand-over-api.ts"

export const handOver = Command.make(
  "export",
  {
    company: textArgument("company", "The company's id or tax number"),
    from: optional(dayFlag("from", "Delivered on or after this day")),
    to: optional(dayFlag("to", "Delivered on or before this day")),
    language: languageFlag,
    output: optional(textFlag("output", "The ZIP file to write").pipe(Flag.withMetavar("FILE"))),
    background: toggleFlag("background", "Have a job write it, and keep it for 7 days"),
    prepared: toggleFlag("prepared", "Save the one that such a job has written"),
  },
  Effect.fn(function* ({ company, output, background, prepared, ...request }) {
    const params = { company }
    if (background) {
      if (prepared || output !== undefined) {
        return yield* new CommandFailed({
          message: "--background writes no file. When its job has ended, run this with --prepared --output FILE.zip.",
        })
      }
      const asked = yield* (yield* apiClient(HandOverApi)).prepare({ params, payload: request })
      return yield* print(asked, () => [
        `Job ${asked.jobId} writes it, under serve or tick. Follow it with: cronqueue jobs show ${asked.jobId}`,
        "Then run this with --prepared --output FILE.zip.",
      ])
    }
    if (output === undefined) return yield* new CommandFailed({ message: "Give --output FILE.zip, or --background." })
    if (prepared && (request.from ?? request.to ?? request.language) !== undefined) {
      return yield* new CommandFailed({
        message: "A prepared hand-over has its period and language already. Give those with --background.",
      })
    }
    const api = yield* apiClient(HandOverApi)
    yield* saveAs(yield* prepared ? api.preparedFile({ params }) : api.export({ params, query: request }), output)
    return yield* print({ file: output }, () => `Wrote ${output}.`)
  }),
).pipe(Command.withDescription("Write a company's XML, documents and a workbook as one ZIP"))
