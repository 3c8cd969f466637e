import { Context, Data, Effect, Layer, Semaphore } from "effect"
import type { Worker } from "node:worker_threads"
import { pdfThreads } from "../documents/jobs.ts"
import { type PdfWorkerReply, startPdfWorker } from "./pdf-worker.ts"

/** The file is damaged, or is not a PDF at all. */
export class PdfBroken extends Data.TaggedError("PdfBroken")<{ readonly reason: string; readonly file?: string }> {
  override get message() {
    return `${this.file ?? "The PDF"} cannot be read (${this.reason.replace(/\.$/, "")}). Ask its sender for a new copy.`
  }
}

/** What a PDF gave: its text, or the reason that a sound file has none to give. */
export type PdfContent =
  | { readonly state: "extracted"; readonly pages: number; readonly text: string }
  | { readonly state: "scanned"; readonly pages: number }
  | { readonly state: "encrypted" }

const maxMemoryGrowth = 512 * 1024 ** 2
const tooMuchMemory = new PdfBroken({ reason: "it unpacks to more than the memory allowed for one file" })

const awaitReply = (worker: Worker) =>
  Effect.callback<PdfWorkerReply, PdfBroken>((resume) => {
    // A worker's heap limit does not count unpacked streams, so the whole process is watched as well.
    const ceiling = process.memoryUsage.rss() + maxMemoryGrowth
    const watch = setInterval(() => process.memoryUsage.rss() > ceiling && resume(Effect.fail(tooMuchMemory)), 100)
    worker.once("message", (reply: PdfWorkerReply) => resume(Effect.succeed(reply)))
    worker.on("error", (error: NodeJS.ErrnoException) =>
      resume(error.code === "ERR_WORKER_OUT_OF_MEMORY" ? Effect.fail(tooMuchMemory) : Effect.die(error)),
    )
    worker.once("exit", () => {
      clearInterval(watch)
      resume(Effect.fail(new PdfBroken({ reason: "the reader stopped before its end" })))
    })
  })

const interpret = (reply: PdfWorkerReply): Effect.Effect<PdfContent, PdfBroken> => {
  if ("error" in reply) {
    return reply.error === "PasswordException"
      ? Effect.succeed({ state: "encrypted" })
      : Effect.fail(new PdfBroken({ reason: reply.reason }))
  }
  // Unmapped glyphs come out as NUL, which PostgreSQL cannot store.
  const text = reply.text.replaceAll("\0", "").trim()
  return Effect.succeed(
    text === "" ? { state: "scanned", pages: reply.pages } : { state: "extracted", pages: reply.pages, text },
  )
}

const read = (bytes: Uint8Array) =>
  Effect.acquireUseRelease(
    Effect.sync(() => startPdfWorker(bytes)),
    awaitReply,
    (worker) => Effect.promise(() => worker.terminate()),
  ).pipe(Effect.flatMap(interpret))

/** Reads the text of PDFs. Each gets a thread of its own, so a slow file stalls nothing and a timeout can stop it. */
export class PdfText extends Context.Service<
  PdfText,
  { readonly extract: (bytes: Uint8Array) => Effect.Effect<PdfContent, PdfBroken> }
>()("cronqueue/office/PdfText") {
  static readonly layer = Layer.effect(
    PdfText,
    Effect.map(Semaphore.make(pdfThreads), (threads) => ({
      extract: (bytes) =>
        threads
          .withPermits(1)(read(bytes))
          .pipe(
            // The memory may have been the other thread's, so a file is blamed only after a turn alone.
            Effect.catchIf(
              (error) => error === tooMuchMemory,
              () => threads.withPermits(pdfThreads)(read(bytes)),
            ),
          ),
    })),
  )
}
