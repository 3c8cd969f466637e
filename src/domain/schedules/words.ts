import cronstrue from "cronstrue"
import "cronstrue/locales/hu.js"
import { plainFields } from "./cron.ts"
import type { Timing } from "./timing.ts"

export type Language = "en" | "hu"

const units = [
  { seconds: 604_800, en: "week", hu: "hetente" },
  { seconds: 86_400, en: "day", hu: "naponta" },
  { seconds: 3600, en: "hour", hu: "óránként" },
  { seconds: 60, en: "minute", hu: "percenként" },
] as const
const second = { seconds: 1, en: "second", hu: "másodpercenként" }

const intervalInWords = (seconds: number, language: Language) => {
  const unit = units.find((candidate) => seconds % candidate.seconds === 0) ?? second
  const count = seconds / unit.seconds
  if (language === "en") return count === 1 ? `Every ${unit.en}` : `Every ${count} ${unit.en}s`
  return count === 1 ? unit.hu.charAt(0).toUpperCase() + unit.hu.slice(1) : `${count} ${unit.hu}`
}

const cronInWords = (cron: string, locale: Language) => {
  const expression = plainFields(cron).join(" ")
  try {
    return cronstrue.toString(expression.replace("+", "").replaceAll("#L", "L"), {
      locale,
      use24HourTimeFormat: true,
      // Adds "every day" to times of day. Elsewhere it only adds noise, such as "every minute, every hour".
      verbose: /^(\d+ [\d,]+ \* \* \*|@daily|@midnight)$/.test(expression),
      logicalAndDayFields: expression.includes("+"),
    })
  } catch {
    // croner knows a few forms that cronstrue has no words for.
    return cron
  }
}

/** A timing in plain words, without its zone. Apart from the rest so that the engine does not load the word lists. */
export const timingInWords = (timing: Timing, language: Language = "en"): string => {
  const words = "cron" in timing ? cronInWords(timing.cron, language) : intervalInWords(timing.everySeconds, language)
  if (!timing.shiftSeconds) return words
  return language === "en"
    ? `${words}, ${timing.shiftSeconds} s later`
    : `${words}, ${timing.shiftSeconds} másodperccel később`
}
