import { createHash, randomUUID } from "node:crypto"
import { messageOf } from "../../../index.ts"
import type { FileInfo, Files, SaveFileRequest } from "../shared/contract.ts"

/** Why a call to `ctx.files` failed. */
export type FileErrorCode =
  | "FILE_NOT_FOUND"
  | "PERMISSION_DENIED"
  | "INVALID_INPUT"
  | "INVALID_MIME"
  | "FILE_TOO_LARGE"
  | "STORAGE_ERROR"

/** What `ctx.files` throws. Plugins tell it by `name` and `code`. */
export class PluginFileError extends Error {
  override readonly name = "PluginFileError"
  readonly code: FileErrorCode

  constructor(code: FileErrorCode, message: string) {
    super(message)
    this.code = code
  }
}

/** Where one plugin's files are kept. */
export interface FileStore {
  readonly put: (info: Omit<FileInfo, "createdAt" | "claimedAt">, content: Uint8Array) => Promise<FileInfo>
  readonly info: (id: string) => Promise<FileInfo | undefined>
  readonly content: (id: string) => Promise<Uint8Array | undefined>
  readonly setRef: (id: string, ref: string) => Promise<FileInfo | undefined>
  readonly remove: (id: string) => Promise<void>
}

const maxFileBytes = 10 * 1024 * 1024
const maxNameLength = 255
const supportedTypes = [
  "application/pdf",
  "image/jpeg",
  "image/png",
  "image/webp",
  "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
  "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  "application/vnd.oasis.opendocument.text",
  "application/vnd.oasis.opendocument.spreadsheet",
]

const isId = (id: unknown) => typeof id === "string" && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(id)

const checkedText = (field: string, value: unknown) => {
  if (typeof value === "string" && value.trim() !== "" && value.length <= maxNameLength && !/\p{Cc}/u.test(value)) {
    return value
  }
  throw new PluginFileError("INVALID_INPUT", `${field} must be one line of 1 to ${maxNameLength} characters`)
}

const detectType = async (data: Uint8Array, wanted: ReadonlyArray<string> = supportedTypes) => {
  const { fileTypeFromBuffer } = await import("file-type")
  const mime = (await fileTypeFromBuffer(data).catch(() => undefined))?.mime
  const allowed = supportedTypes.filter((type) => wanted.includes(type))
  if (mime !== undefined && allowed.includes(mime)) return mime
  throw new PluginFileError(
    "INVALID_MIME",
    `The content is ${mime ?? "of no known type"}. Allowed: ${allowed.join(", ")}`,
  )
}

const inspect = async (request: SaveFileRequest | undefined) => {
  const { data, fileName, allowedMimeTypes, maxBytes = maxFileBytes, ref } = request ?? {}
  if (!(data instanceof Uint8Array) || data.length === 0) {
    throw new PluginFileError("INVALID_INPUT", "data must be a Uint8Array that is not empty")
  }
  if (!(maxBytes > 0)) throw new PluginFileError("INVALID_INPUT", "maxBytes must be a positive number")
  if (allowedMimeTypes !== undefined && !Array.isArray(allowedMimeTypes)) {
    throw new PluginFileError("INVALID_INPUT", "allowedMimeTypes must be an array")
  }
  const limit = Math.min(maxBytes, maxFileBytes)
  if (data.length > limit) {
    throw new PluginFileError("FILE_TOO_LARGE", `The file is ${data.length} bytes and the limit is ${limit}`)
  }
  const info = {
    id: randomUUID(),
    originalName: checkedText("fileName", fileName).replace(/^.*[/\\]/, ""),
    ref: ref === undefined || ref === null ? null : checkedText("ref", ref),
    mimeType: await detectType(data, allowedMimeTypes),
    size: data.length,
    sha256: createHash("sha256").update(data).digest("hex"),
    createdBy: null,
  }
  return { info, data }
}

const stored = <A>(operation: Promise<A>) =>
  operation.catch((cause: unknown) => {
    throw new PluginFileError("STORAGE_ERROR", `The file store failed: ${messageOf(cause)}`)
  })

const existing = async <A>(id: string, find: (id: string) => Promise<A | undefined>) => {
  const found = isId(id) ? await stored(find(id)) : undefined
  if (found === undefined) throw new PluginFileError("FILE_NOT_FOUND", `This plugin has no file ${messageOf(id)}`)
  return found
}

const noLinks = () => Promise.reject(new PluginFileError("PERMISSION_DENIED", "A job has no user to give a link to"))

/** `ctx.files` on top of a store. */
export const makeFiles = (store: FileStore): Files => ({
  save: async (request) => {
    const { info, data } = await inspect(request)
    return stored(store.put(info, data))
  },
  get: async (id) => (isId(id) ? await stored(store.info(id)) : undefined) ?? null,
  read: async (id) => Buffer.from(await existing(id, store.content)),
  delete: async (id) => (isId(id) ? stored(store.remove(id)) : undefined),
  claim: async (id, options) => {
    const ref = options?.ref === undefined || options.ref === null ? undefined : checkedText("ref", options.ref)
    return existing(id, ref === undefined ? store.info : (id) => store.setRef(id, ref))
  },
  createUploadUrl: noLinks,
  createDownloadUrl: noLinks,
})
