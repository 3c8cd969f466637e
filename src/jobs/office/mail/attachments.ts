import { Effect, Option } from "effect"
import { Mime } from "effect/http"
import { smallestPhotoBytes } from "../documents/file-kind.ts"
import { MessageUnreadable } from "./errors.ts"

export interface Attachment {
  readonly name: string
  readonly content: Uint8Array
}

const maxForwards = 3

const nameOf = (filename: string | null, mimeType: string) => {
  // Some relays rename Outlook's wrapper, to ATT00001.dat for one.
  if (mimeType.endsWith("ms-tnef")) return "winmail.dat"
  if (filename) return filename
  if (mimeType === "message/rfc822") return "attachment.eml"
  const extension = mimeType === "application/octet-stream" ? Option.none() : Mime.getExtension(mimeType)
  return Option.match(extension, { onNone: () => "attachment", onSome: (ending) => `attachment.${ending}` })
}

const attachmentsIn = async (source: Uint8Array, depth: number): Promise<ReadonlyArray<Attachment>> => {
  const { default: PostalMime } = await import("postal-mime")
  const found: Array<Attachment> = []
  for (const { filename, mimeType, related, content } of (await PostalMime.parse(source)).attachments) {
    const bytes = typeof content === "string" ? Buffer.from(content) : new Uint8Array(content)
    if (related && mimeType.startsWith("image/") && bytes.length < smallestPhotoBytes) continue
    found.push({ name: nameOf(filename, mimeType), content: bytes })
    if (mimeType === "message/rfc822" && depth < maxForwards) found.push(...(await attachmentsIn(bytes, depth + 1)))
  }
  return found
}

/** A message's files and pasted photos. One that was forwarded as an attachment gives its own too. */
export const parseAttachments = (source: Uint8Array) =>
  Effect.tryPromise({
    try: () => attachmentsIn(source, 0),
    catch: (cause) => new MessageUnreadable({ reason: cause instanceof Error ? cause.message : String(cause) }),
  })
