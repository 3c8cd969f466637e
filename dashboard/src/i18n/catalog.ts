import { locale } from "../lib/preferences.ts"
import { useStore } from "../lib/store.ts"

export type Locale = ReturnType<typeof locale.get>
export type Catalog<Text> = Readonly<Record<Locale, Text>>

/** The same text in each language. The compiler rejects a translation that misses an entry. */
export function catalog<Text>(en: Text, hu: NoInfer<Text>): Catalog<Text> {
  return { en, hu }
}

export function useText<Text>(texts: Catalog<Text>): Text {
  return texts[useStore(locale)]
}

/** Text from the server: one string for everyone, or one for each language that its author wrote. */
export type Localized = string | Readonly<Record<string, string | undefined>>

export function useLocalize(): (text: Localized | null | undefined) => string {
  const language = useStore(locale)
  return (text) =>
    typeof text === "string" ? text : (text?.[language] ?? text?.en ?? Object.values(text ?? {})[0] ?? "")
}

/** "1 job", "1,200 jobs". */
export const plural = (count: number, one: string, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`

/** Hungarian nouns stay singular after a number. */
export const counted = (count: number, noun: string) => `${count.toLocaleString("hu")} ${noun}`

/** The label of a value that the server may add to: an unknown one is shown as it came. */
export const labelOf = (labels: Readonly<Record<string, string>>, value: string): string =>
  (Object.hasOwn(labels, value) ? labels[value] : undefined) ?? value
