import { Effect } from "effect"
import { createReadStream } from "node:fs"
import { CommandFailed } from "./errors.ts"

const reasons: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
}

/** Reads a UTF-8 file that a user named, where `-` is standard input. */
export const readTextFile = (path: string, maxMegabytes: number): Effect.Effect<string, CommandFailed> =>
  Effect.tryPromise({
    try: async () => {
      const chunks: Array<Buffer> = []
      let size = 0
      const input: AsyncIterable<Buffer> = path === "-" ? process.stdin : createReadStream(path)
      for await (const chunk of input) {
        size += chunk.length
        if (size > maxMegabytes * 2 ** 20) throw new Error(`it is over the limit of ${maxMegabytes} MB`)
        chunks.push(chunk)
      }
      return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks))
    },
    catch: (cause) => {
      const { code = "", message } = cause as NodeJS.ErrnoException
      return new CommandFailed({ message: `Cannot read ${path}: ${reasons[code] ?? message}.` })
    },
  })
