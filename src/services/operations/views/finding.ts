import { reason } from "./reasons.ts"
import type { Reason } from "./why.ts"

/** A sentence in the two languages that the engine speaks. */
export interface Words {
  readonly en: string
  readonly hu: string
}

export const sentences = (...parts: ReadonlyArray<Words | false | undefined>): Words => {
  const given = parts.filter((part) => part !== undefined && part !== false)
  return { en: given.map(({ en }) => en).join(" "), hu: given.map(({ hu }) => hu).join(" ") }
}

/** A reason that carries its own Hungarian, because it also goes out in notifications. */
export const finding = (code: string, message: Words, remedy: Words, facts: Parameters<typeof reason>[3]): Reason =>
  Object.assign(reason(code, message.en, remedy.en, facts), {
    localized: { ...message },
    localizedRemedy: { ...remedy },
  })

const namesShown = 3

/** The first few of `total` names, in quotes, and how many more there are. */
export const someNames = (names: ReadonlyArray<string>, total = names.length): Words => {
  const shown = names.slice(0, namesShown)
  const list = shown.map((name) => `"${name}"`).join(", ")
  const more = total - shown.length
  return more > 0 ? { en: `${list} and ${more} more`, hu: `${list} és még ${more}` } : { en: list, hu: list }
}

export const earliest = <A extends { readonly since: Date }>(items: ReadonlyArray<A>): A | undefined =>
  items.reduce<A | undefined>(
    (first, item) => (first === undefined || item.since < first.since ? item : first),
    undefined,
  )
