import type { Language } from "../shared/words.ts"
import { forints } from "../tax/wording.ts"
import type { TodayItem, TodaySection } from "./api.ts"

const itemLine = ({ name, companies, text, amount }: TodayItem, language: Language) => {
  const whose = companies > 1 ? `${companies} ${language === "hu" ? "cég" : "companies"}` : name
  const what = amount === null ? text[language] : `${text[language]}, ${forints(amount, language)}`
  return `  ${whose === null ? "" : `${whose}: `}${what}`
}

/** Today as plain text, for the mail and the command line. */
export const todayText = (sections: ReadonlyArray<TodaySection>, language: Language) =>
  sections
    .map(({ title, items }) => [title[language], ...items.map((item) => itemLine(item, language))].join("\n"))
    .join("\n\n")
