import { Layer } from "effect"
import { DocOcrLive } from "./doc-ocr.ts"
import { DocTextLive } from "./doc-text.ts"
import { DocUnpackLive } from "./doc-unpack.ts"

/** The handlers that read and unpack documents. They need `PdfText`. */
export const readingLayer = Layer.mergeAll(DocTextLive, DocOcrLive, DocUnpackLive)
