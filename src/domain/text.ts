import { unmarkNumbers } from "./json/exact.ts"

/** Text for people: one string for everyone, or one for each locale. */
export type Text = string | Readonly<Record<string, string>>

/** The text for a locale, or else in English, or else in whatever language there is. */
export const inLocale = (text: Text, locale: string): string =>
  typeof text === "string" ? text : (text[locale] ?? text["en"] ?? Object.values(text)[0] ?? "")

export const byLocale = (text: Text): Readonly<Record<string, string>> =>
  typeof text === "string" ? { en: text, hu: text } : text

/** An error's `message`, and its `localized` with the Hungarian. */
export const inEnglishAnd = (message: string, hungarian: string) => ({
  message,
  localized: { en: message, hu: hungarian },
})

export const cut = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length).toWellFormed()}…`

// JSON.stringify escapes a surrogate only when it is alone. Matching `\\` too keeps the scan in step.
const unstorableEscape = /\\(?:\\|u0000|ud[89a-f][0-9a-f]{2})/g

/** JSON text as it is stored: exact numbers are written out, and NUL and lone surrogates are visibly replaced. */
export const storableJson = (json: string): string =>
  json.includes("\\u")
    ? unmarkNumbers(json).replace(unstorableEscape, (found) =>
        found === "\\\\" ? found : found === "\\u0000" ? "␀" : "\ufffd",
      )
    : json

export const isStorable = (text: string): boolean => !text.includes("\0") && text.isWellFormed()
