import type { FileInfo } from "../shared/contract.ts"
import type { FileStore } from "./files.ts"

/** A file store that lasts as long as the process, for unit tests and the development server. */
export const memoryFiles = (): FileStore => {
  const files = new Map<string, { info: FileInfo; readonly content: Uint8Array }>()
  return {
    put: async (given, content) => {
      const info = { ...given, createdAt: new Date(), claimedAt: new Date() }
      files.set(info.id, { info, content: Uint8Array.from(content) })
      return info
    },
    info: async (id) => files.get(id)?.info,
    content: async (id) => files.get(id)?.content,
    setRef: async (id, ref) => {
      const file = files.get(id)
      return file && (file.info = { ...file.info, ref })
    },
    remove: async (id) => void files.delete(id),
  }
}
