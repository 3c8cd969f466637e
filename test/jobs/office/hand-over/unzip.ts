import { buffer } from "node:stream/consumers"
import { crc32 } from "node:zlib"
import { Effect, Stream } from "effect"
import { expect } from "vitest"
import { fromBufferPromise } from "yauzl"

export const bytesOf = <E, R>(stream: Stream.Stream<Uint8Array, E, R>) =>
  Effect.map(Stream.runCollect(stream), (chunks) => Buffer.concat(chunks))

/** A ZIP's files by name, as another library reads them. It refuses a name that leads out of the folder. */
export const unzip = (bytes: Buffer) =>
  Effect.promise(async () => {
    const archive = await fromBufferPromise(bytes, { strictFileNames: true })
    const files = new Map<string, Buffer>()
    for await (const entry of archive.eachEntry()) {
      const content = await buffer(await archive.openReadStreamPromise(entry))
      expect([files.has(entry.fileName), crc32(content)], entry.fileName).toEqual([false, entry.crc32])
      files.set(entry.fileName, content)
    }
    return files
  })
