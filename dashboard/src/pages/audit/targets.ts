import { catalog } from "../../i18n/catalog.ts"

/** The server stores an action's target in English. These are its forms; any other target is a name. */
const inHungarian: ReadonlyArray<readonly [form: RegExp, words: string]> = [
  [/^\(erased\)$/, "(törölve)"],
  [/^all companies$/, "minden cég"],
  [/^(\d+) added, (\d+) updated$/, "$1 új, $2 módosított"],
  [/^([\d,]+) jobs?$/, "$1 feladat"],
  [/^(\d+) rates$/, "$1 árfolyam"],
  [/^(?:batch|document|invoice|job|mail|schedule|upload link) (\d+)$/, "#$1"],
  [/^source (.+)$/, "$1"],
]

export const targetWords = catalog<(target: string) => string>(
  (target) => target,
  (target) => {
    const known = inHungarian.find(([form]) => form.test(target))
    return known ? target.replace(...known) : target
  },
)
