import { createRequire } from "node:module"
import { getAsset, isSea } from "node:sea"
import { Worker } from "node:worker_threads"

/**
 * Script text that defines the global `unpdf`. The single executable has no node_modules, so it carries the library
 * as an asset, bundled with `--format=iife --global-name=unpdf`.
 */
const library = () =>
  isSea()
    ? getAsset("unpdf.js", "utf8")
    : `const unpdf = require(${JSON.stringify(createRequire(import.meta.url).resolve("unpdf"))})`

// Text rather than a module of its own, so that it starts the same way from sources, a package or a bundle.
const program = `
const { parentPort, workerData } = require("node:worker_threads")
unpdf
  .getDocumentProxy(workerData, { verbosity: 0 })
  .then((pdf) => unpdf.extractText(pdf, { mergePages: true }))
  .then(
    ({ totalPages, text }) => parentPort.postMessage({ pages: totalPages, text }),
    (error) => parentPort.postMessage({ error: String(error.name), reason: String(error.message) }),
  )
`

/** The one message that the worker sends. */
export type PdfWorkerReply =
  | { readonly pages: number; readonly text: string }
  | { readonly error: string; readonly reason: string }

/** Starts a thread that reads one PDF. */
export const startPdfWorker = (bytes: Uint8Array): Worker => {
  // PDF.js refuses a Buffer and empties the array that it is given.
  const copy = new Uint8Array(bytes)
  return new Worker(`${library()};\n${program}`, {
    eval: true,
    execArgv: [],
    workerData: copy,
    transferList: [copy.buffer],
    resourceLimits: { maxOldGenerationSizeMb: 384 },
  })
}
