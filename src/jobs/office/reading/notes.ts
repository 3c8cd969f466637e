// Why a document was not read in full, and what a person can do about it.
import type { Words } from "../shared/words.ts"

const askAgain = { en: "Ask its sender for a new copy.", hu: "Kérjen új példányt a küldőtől." }
const byHand = { en: "Download it, and upload its files one by one.", hu: "Töltse le, és a fájljait töltse fel külön." }

export const damaged: Words = { en: `The file is damaged. ${askAgain.en}`, hu: `A fájl sérült. ${askAgain.hu}` }

export const pdfDamaged = (reason: string): Words => ({
  en: `The PDF is damaged or too complex (${reason.replace(/\.$/, "")}). ${askAgain.en}`,
  hu: `A PDF sérült vagy túl bonyolult. ${askAgain.hu}`,
})

export const locked: Words = {
  en: "It is encrypted, and needs a password. Upload a copy that has none.",
  hu: "Titkosított, jelszó kell hozzá. Töltsön fel jelszó nélküli példányt.",
}

export const tookTooLong = (minutes: number): Words => ({
  en: `Reading it took more than the limit of ${minutes} minutes. Upload it in smaller parts.`,
  hu: `A beolvasása túllépte a ${minutes} perces korlátot. Töltse fel kisebb részekben.`,
})

export const pictureTooLarge: Words = {
  en: "The picture needs more than the limit of 1 GB of memory. Upload it at a lower resolution.",
  hu: "A kép beolvasásához nem elég az 1 GB-os memóriakorlát. Töltse fel kisebb felbontásban.",
}

const packages = "tesseract-ocr tesseract-ocr-hun poppler-utils"

export const ocrMissing: Words = {
  en: `Reading a scan needs Tesseract with Hungarian, and Poppler. Install them on the server (Debian: apt install ${packages}), then run: cronqueue documents backfill`,
  hu: `A szkennelt iratok beolvasásához az üzemeltetőnek telepítenie kell a szerverre ezeket: ${packages}. Utána olvastassa be újra.`,
}

export const noTextFound: Words = {
  en: "No text was found in the picture. Upload a sharper one, or match it by hand.",
  hu: "A képen nem található szöveg. Töltsön fel élesebbet, vagy párosítsa kézzel.",
}

export const firstPagesOnly = (pages: number): Words => ({
  en: `Only its first ${pages} pages were read.`,
  hu: `Csak az első ${pages} oldala van beolvasva.`,
})

export const closedPicture: Words = {
  en: "Pictures in this format cannot be read. Upload it as a JPEG or a PDF.",
  hu: "Az ilyen formátumú kép nem olvasható be. Töltse fel JPEG- vagy PDF-fájlként.",
}

export const closedContainer: Words = {
  en: `Only ZIP archives, .eml messages and winmail.dat can be opened. ${byHand.en}`,
  hu: `Csak a ZIP, az .eml és a winmail.dat fájlok nyithatók ki. ${byHand.hu}`,
}

export const unpacksTooFar = (limit: { readonly files: number; readonly megabytes: number }): Words => ({
  en: `It unpacks to more than the limit of ${limit.files} files or ${limit.megabytes} MB. Upload it in smaller parts.`,
  hu: `Kicsomagolva túllépi a korlátot (${limit.files} fájl vagy ${limit.megabytes} MB). Töltse fel kisebb részekben.`,
})

export const nestedTooDeep = (levels: number): Words => ({
  en: `It is inside ${levels} other archives or messages, which is the limit. ${byHand.en}`,
  hu: `${levels} másik csomag vagy levél belsejében van, ennél mélyebbre nem bontjuk ki. ${byHand.hu}`,
})

const entryFaults = {
  encrypted: { en: "needs a password", hu: "jelszó kell hozzá" },
  damaged: { en: "damaged", hu: "sérült" },
  tooLarge: { en: "over 50 MB", hu: "nagyobb 50 MB-nál" },
}

export interface LeftOut {
  readonly name: string
  readonly fault: keyof typeof entryFaults
}

const mostNamed = 5

export const filesLeftOut = (files: ReadonlyArray<LeftOut>): Words => {
  const list = (language: keyof Words) =>
    files
      .slice(0, mostNamed)
      .map(({ name, fault }) => `${name.slice(0, 100)} (${entryFaults[fault][language]})`)
      .join(", ") + (files.length > mostNamed ? ` (+${files.length - mostNamed})` : "")
  return {
    en: `These files in it could not be opened: ${list("en")}. Upload them by themselves.`,
    hu: `Ezeket a fájljait nem sikerült kinyitni: ${list("hu")}. Töltse fel őket külön.`,
  }
}
