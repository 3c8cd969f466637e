import { Effect, Semaphore } from "effect"
import { Conflict, NotFound } from "../../../http.ts"
import { saying } from "../shared/words.ts"
import { drawPage, programFolder } from "./programs.ts"
import { documentFile, getDocument } from "./store.ts"

const turns = Semaphore.makeUnsafe(2)

const notInstalled = saying({
  en: "To show PDFs here, the server needs poppler-utils. Until it is installed, download the file.",
  hu: "A PDF megjelenítéséhez az üzemeltetőnek telepítenie kell a szerverre a poppler-utils csomagot. Addig töltse le a fájlt.",
})

const cannotDraw = saying({
  en: "This page cannot be shown. Download the file instead.",
  hu: "Ez az oldal nem jeleníthető meg. Töltse le a fájlt.",
})

/** A page of a PDF as a JPEG, so that a browser can show it without opening a stranger's file. */
export const pagePicture = Effect.fnUntraced(function* (id: number, page: number) {
  const { contentType, pages } = yield* getDocument(id)
  if (contentType !== "application/pdf" || page < 1 || page > (pages ?? 1)) {
    return yield* new NotFound(saying({ en: "The document has no such page.", hu: "Nincs ilyen oldal." }))
  }
  const folder = yield* Effect.orDie(programFolder)
  return yield* documentFile(id).pipe(
    Effect.flatMap(({ content }) => Effect.timeout(drawPage(folder, content, page, "viewing"), "20 seconds")),
    turns.withPermits(1),
    Effect.catchTag("ProgramMissing", () => new Conflict(notInstalled)),
    Effect.catchTag(["ProgramFailed", "TimeoutError"], () => new Conflict(cannotDraw)),
  )
})
