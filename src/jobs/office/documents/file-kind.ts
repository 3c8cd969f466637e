import { Effect } from "effect"

/** What is done with a file: its text is extracted, it is read by OCR, or it is unpacked. */
export type FileKind = "pdf" | "xml" | "picture" | "container" | "other"

export const unknownType = "application/octet-stream"
export const [zipType, mailType, tnefType] = ["application/zip", "message/rfc822", "application/vnd.ms-tnef"] as const

/** The formats that Tesseract opens. */
export const ocrTypes = ["image/jpeg", "image/png", "image/tiff", "image/webp"]

// These are recognised only so that their documents can say why they were not read.
const closedPictures = ["image/heic", "image/heif", "image/avif"]
const closedContainers = ["application/x-rar-compressed", "application/x-7z-compressed"]

/**
 * A signature's logo and a photo of a receipt are both images in a message's body, and only their size tells them apart.
 * The line is drawn low, because a stray logo is stored once and a dropped receipt is lost.
 */
export const smallestPhotoBytes = 20 * 1024

/** How much of a file `mailTypeOf` looks at. */
export const headBytes = 4096

/** The type of a winmail.dat or of a saved message, neither of which `file-type` knows. */
export const mailTypeOf = (name: string, content: Uint8Array) => {
  const head = Buffer.from(content.subarray(0, headBytes)).toString("latin1")
  if (head.startsWith("\x78\x9f\x3e\x22")) return tnefType
  const beginsAsMail = /^[\w-]+:/.test(head) && /^(received|mime-version|message-id):/im.test(head)
  return beginsAsMail || /\.eml$/i.test(name) ? mailType : undefined
}

export const contentTypeOf = (name: string, content: Uint8Array) =>
  Effect.promise(async () => {
    const type = await (await import("file-type")).fileTypeFromBuffer(content).catch(() => {})
    return type?.mime ?? mailTypeOf(name, content) ?? unknownType
  })

export const kindOf = ({ name, contentType }: { readonly name: string; readonly contentType: string }): FileKind => {
  if ([...ocrTypes, ...closedPictures].includes(contentType)) return "picture"
  if ([zipType, mailType, tnefType, ...closedContainers].includes(contentType)) return "container"
  // Going by the name too gets a damaged file reported, instead of filed as some other kind.
  if (contentType === "application/pdf" || /\.pdf$/i.test(name)) return "pdf"
  if (/\.(zip|msg)$/i.test(name)) return "container"
  return /\.xml$/i.test(name) ? "xml" : "other"
}
