// Writes a ZIP file as a stream, after PKWARE's APPNOTE. A ZIP ends with a list of its files, and the libraries that we
// measured (zip-stream, client-zip, zip.js) keep 0.9 to 4.6 KB in memory for each. Here a file costs its record's bytes.
import { promisify } from "node:util"
import { constants, crc32, deflateRaw } from "node:zlib"
import { DateTime, Effect, Stream } from "effect"

export interface ZipEntry<E = never, R = never> {
  readonly name: string
  /** Under 4 GB. Each chunk is compressed by itself, so large ones compress better. */
  readonly content: Stream.Stream<Uint8Array, E, R>
}

const [max16, max32] = [0xffff, 0xffff_ffff]

const u16 = (value: number) => Buffer.of(value & 0xff, value >> 8)
const u32 = (value: number) => {
  const bytes = Buffer.allocUnsafe(4)
  bytes.writeUInt32LE(value)
  return bytes
}
const u64 = (value: number) => Buffer.concat([u32(value % 2 ** 32), u32(Math.floor(value / 2 ** 32))])

const signatures = {
  header: u32(0x04034b50),
  sizes: u32(0x08074b50),
  listed: u32(0x02014b50),
  end64: u32(0x06064b50),
  locator64: u32(0x07064b50),
  end: u32(0x06054b50),
}
const versions = { plain: u16(20), zip64: u16(45) }
const flags = { sizesFollowData: 1 << 3, utf8Name: 1 << 11 }
const deflateMethod = 8
/** Where a ZIP says that it was made on DOS, `unzip` reads its names in a DOS code page, whatever the flag says. */
const madeOnUnix = u16((3 << 8) | 45)
const readableFile = u32(0o100644 * 2 ** 16)

/** The flags, method, time and date, which are the same for all files. ZIP has no zones, so it is Budapest's clock. */
const sharedFields = (at: Date) => {
  const { year, month, day, hour, minute } = DateTime.toParts(
    DateTime.makeZonedUnsafe(at, { timeZone: "Europe/Budapest" }),
  )
  const [time, date] = [(hour << 11) | (minute << 5), ((year - 1980) << 9) | (month << 5) | day]
  return Buffer.concat([flags.sizesFollowData | flags.utf8Name, deflateMethod, time, date].map(u16))
}

/** A file's record in the list. One that starts beyond 4 GB has its offset in a ZIP64 field. */
const listed = (shared: Buffer, name: Buffer, sizes: Buffer, offset: number) => {
  const isFar = offset >= max32
  const version = isFar ? versions.zip64 : versions.plain
  const extra = Buffer.concat(isFar ? [u16(1), u16(8), u64(offset)] : [])
  const noCommentOrDisk = Buffer.alloc(6)
  const lengths = [u16(name.length), u16(extra.length)]
  const place = u32(Math.min(offset, max32))
  const fields = [madeOnUnix, version, shared, sizes, ...lengths, noCommentOrDisk, readableFile, place]
  return Buffer.concat([signatures.listed, ...fields, name, extra])
}

/** Says where the list is. Older programs cannot read ZIP64, so it is used only where a number does not fit. */
const ending = (files: number, start: number, end: number) => {
  const firstDisk = u32(0)
  const count = u16(Math.min(files, max16))
  const plain = [signatures.end, firstDisk, count, count, u32(end - start), u32(Math.min(start, max32)), u16(0)]
  if (files < max16 && start < max32) return Buffer.concat(plain)
  const wide = [files, files, end - start, start].map(u64)
  const end64 = Buffer.concat([versions.zip64, versions.zip64, firstDisk, firstDisk, ...wide])
  const locator = [signatures.locator64, firstDisk, u64(end), u32(1)]
  return Buffer.concat([signatures.end64, u64(end64.length), end64, ...locator, ...plain])
}

/** Flushed and not finished, so that one chunk's output can follow another's. `lastBlock` then finishes them. */
const deflate = (chunk: Uint8Array) =>
  Effect.promise(() => promisify(deflateRaw)(chunk, { finishFlush: constants.Z_SYNC_FLUSH }))
const lastBlock = Buffer.of(3, 0)

const blockBytes = 256 * 1024

/** Joins small chunks, so that a socket or a table is not written to for each header. */
const inBlocks = <E, R>(bytes: Stream.Stream<Uint8Array, E, R>): Stream.Stream<Uint8Array, E, R> =>
  Stream.mapAccum(
    bytes,
    () => ({ chunks: [] as Array<Uint8Array>, size: 0 }),
    (held, chunk) => {
      held.chunks.push(chunk)
      held.size += chunk.length
      return held.size < blockBytes ? [held, []] : [{ chunks: [], size: 0 }, [Buffer.concat(held.chunks)]]
    },
    { onHalt: ({ chunks, size }) => (size > 0 ? [Buffer.concat(chunks)] : []) },
  )

/** These files as one ZIP, all dated `at`. The next file is asked for only when the last has been written. */
export const zip = <E, R>(entries: Stream.Stream<ZipEntry<E, R>, E, R>, at: Date) =>
  Stream.suspend(() => {
    const shared = sharedFields(at)
    // As text, because a small Buffer takes several times its length.
    const records: Array<string> = []
    let offset = 0
    const written = (...parts: ReadonlyArray<Uint8Array>) => {
      const bytes = Buffer.concat(parts)
      offset += bytes.length
      return bytes
    }

    const file = (entry: ZipEntry<E, R>) => {
      const [name, start] = [Buffer.from(entry.name), offset]
      const noSizesYet = Buffer.alloc(12)
      const header = written(signatures.header, versions.plain, shared, noSizesYet, u16(name.length), u16(0), name)
      let [checksum, size] = [0, 0]
      const data = Stream.mapEffect(entry.content, (chunk) => {
        checksum = crc32(chunk, checksum)
        size += chunk.length
        return Effect.map(deflate(chunk), (packed) => written(packed))
      })
      const footer = Stream.sync(() => {
        const sizes = Buffer.concat([checksum, offset - start - header.length + lastBlock.length, size].map(u32))
        records.push(listed(shared, name, sizes, start).toString("latin1"))
        return written(lastBlock, signatures.sizes, sizes)
      })
      return Stream.succeed(header).pipe(Stream.concat(data), Stream.concat(footer))
    }

    function* list() {
      const start = offset
      for (const record of records) yield written(Buffer.from(record, "latin1"))
      yield ending(records.length, start, offset)
    }
    return inBlocks(Stream.concat(Stream.flatMap(entries, file), Stream.fromIteratorSucceed(list())))
  })
