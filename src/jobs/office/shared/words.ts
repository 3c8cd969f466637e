import { Schema } from "effect"

/** Text for the office's users, in both of their languages. */
export const Words = Schema.Struct({ en: Schema.String, hu: Schema.String })
export type Words = typeof Words.Type

export const Language = Schema.Literals(["en", "hu"])
export type Language = typeof Language.Type

/** Text that is put together in the same way in each language. */
export const inBoth = (write: (language: Language) => string): Words => ({ en: write("en"), hu: write("hu") })

export const joinWords = (parts: ReadonlyArray<Words>, separator: string): Words =>
  inBoth((language) => parts.map((part) => part[language]).join(separator))

/** The fields of an error or a note: English for logs and programs, and both languages for pages and mail. */
export const saying = (localized: Words) => ({ message: localized.en, localized })
export type Saying = ReturnType<typeof saying>

/** Hungarian for a Hungarian locale, and otherwise English. */
export const languageOf = (locale: string): Language => (/^hu\b/i.test(locale) ? "hu" : "en")
