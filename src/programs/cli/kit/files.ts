import { Effect } from "effect"
import { createReadStream } from "node:fs"
import { CommandFailed } from "./errors.ts"

const reasons: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
}

const decodingReasons = (encoding: string): Readonly<Record<string, string>> => ({
  ERR_ENCODING_NOT_SUPPORTED: `"${encoding}" is not an encoding. Try windows-1250, iso-8859-2 or utf-16le`,
  ERR_ENCODING_INVALID_ENCODED_DATA: `it is not ${encoding} text. Save it as UTF-8, or name its encoding, such as --encoding windows-1250`,
})

const cannotRead = (path: string, encoding?: string) => (cause: unknown) => {
  const { code = "", message } = cause as NodeJS.ErrnoException
  const reason = (encoding === undefined ? undefined : decodingReasons(encoding)[code]) ?? reasons[code] ?? message
  return new CommandFailed({ message: `Cannot read ${path}: ${reason}.` })
}

/** Reads a file that a user named, where `-` is standard input. */
export const readFileBytes = (path: string, maxMegabytes: number): Effect.Effect<Uint8Array, CommandFailed> =>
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
      return Buffer.concat(chunks)
    },
    catch: cannotRead(path),
  })

/** `readFileBytes` for text. A command that has `--encoding` passes it on. */
export const readTextFile = (
  path: string,
  maxMegabytes: number,
  encoding?: string,
): Effect.Effect<string, CommandFailed> =>
  Effect.flatMap(readFileBytes(path, maxMegabytes), (bytes) =>
    Effect.try({
      try: () => new TextDecoder(encoding, { fatal: true }).decode(bytes),
      catch: cannotRead(path, encoding),
    }),
  )
