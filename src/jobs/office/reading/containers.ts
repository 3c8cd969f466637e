import { buffer } from "node:stream/consumers"
import { crc32 } from "node:zlib"
import { mailType, smallestPhotoBytes, tnefType, unknownType, zipType } from "../documents/file-kind.ts"
import { tnefAttachments } from "./tnef.ts"

/** A file inside another. Its size is known before it is read, and `read` throws rather than give more. */
export interface Entry {
  readonly name: string
  readonly bytes: number
  readonly encrypted?: boolean
  readonly read: () => Promise<Uint8Array>
}

interface Contents {
  readonly entries: ReadonlyArray<Entry>
  /** A message's subject and body. */
  readonly text?: string
}

/** It may stop listing once it has more than `mostEntries`. It throws where the file is damaged. */
type Opener = (content: Uint8Array, mostEntries: number) => Promise<Contents>

const inMemory = (name: string, content: Uint8Array): Entry => ({
  name,
  bytes: content.length,
  read: async () => content,
})

/** Hungarian Windows writes names in code page 852, where the ZIP format expects 437. These letters differ. */
const fromCodePage852 = (name: string) =>
  name.replace(/[╡╓αèΘδï√]/g, (sign) => "ÁÍÓŐÚŰőű".charAt("╡╓αèΘδï√".indexOf(sign)))

const utf8NameFlag = 0x800
const systemFile = /(^|\/)(__MACOSX\/|\._|\.DS_Store$|Thumbs\.db$|desktop\.ini$)/i

const openZip: Opener = async (content, mostEntries) => {
  const { default: yauzl } = await import("yauzl")
  const archive = Buffer.from(content.buffer, content.byteOffset, content.length)
  // yauzl would refuse the archive for a name such as "../a.pdf". Nothing is written to disk, so names are only labels.
  const zip = await yauzl.fromBufferPromise(archive, { validateEntrySizes: true, decodeStrings: false })
  const entries: Array<Entry> = []
  for await (const entry of zip.eachEntry()) {
    const { generalPurposeBitFlag: flags, fileNameRaw, extraFields, uncompressedSize: bytes } = entry
    const path = yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false)
    if (path.endsWith("/") || systemFile.test(path)) continue
    const name = path.slice(path.lastIndexOf("/") + 1)
    const read = async () => {
      const file = await buffer(await zip.openReadStreamPromise(entry))
      if (crc32(file) !== entry.crc32) throw new Error("The checksum does not match.")
      return file
    }
    entries.push({
      name: flags & utf8NameFlag ? name : fromCodePage852(name),
      bytes,
      encrypted: entry.isEncrypted(),
      read,
    })
    if (entries.length > mostEntries) break
  }
  return { entries }
}

const signatureType = /^application\/(x-)?(pkcs7|pgp)-signature$/

/** The parser holds up the process for each line. A real message of the largest size has about 700,000. */
const mostMailLines = 2_000_000

const hasTooManyLines = (content: Uint8Array) => {
  let lines = 0
  for (let at = content.indexOf(10); at >= 0 && lines <= mostMailLines; at = content.indexOf(10, at + 1)) lines++
  return lines > mostMailLines
}

const openMail: Opener = async (content) => {
  if (hasTooManyLines(content)) throw new RangeError("The message has too many lines.")
  const { default: PostalMime } = await import("postal-mime")
  // A message inside becomes a document too, so that the limits of unpacking hold for it.
  const mail = await PostalMime.parse(content, { forceRfc822Attachments: true, maxNestingDepth: 30 })
  const entries = mail.attachments.flatMap(({ filename, mimeType, disposition, content }, index) => {
    const file = typeof content === "string" ? Buffer.from(content) : new Uint8Array(content)
    const isLogo = mimeType.startsWith("image/") && disposition !== "attachment" && file.length < smallestPhotoBytes
    const extension = mimeType === mailType ? "eml" : mimeType.split("/")[1]
    return isLogo || signatureType.test(mimeType) ? [] : [inMemory(filename ?? `${index + 1}.${extension}`, file)]
  })
  return { entries, text: [mail.subject, mail.text ?? mail.html?.replace(/<[^<>]*>/g, " ")].join("\n").trim() }
}

const openTnef: Opener = async (content, mostEntries) => ({
  entries: tnefAttachments(content, mostEntries).map((file) => inMemory(file.name, file.content)),
})

const openers: Readonly<Record<string, Opener>> = { [zipType]: openZip, [mailType]: openMail, [tnefType]: openTnef }

/** What opens this kind of file, if anything here does. */
export const openerOf = ({ name, contentType }: { readonly name: string; readonly contentType: string }) =>
  openers[contentType] ?? (contentType === unknownType && /\.zip$/i.test(name) ? openZip : undefined)
