import cronstrue from "cronstrue"
import "cronstrue/locales/hu.js"
import { Result } from "effect"
import { plainFields } from "./cron.ts"
import { PERIODS, readRuleText } from "./rrule-text.ts"
import { boundsInWords, everyInWords, type Language, ordinal, ruleInWords } from "./rrule-words.ts"
import type { Timing } from "./timing.ts"
import { SECOND, zoneNamed } from "./zone.ts"

export type { Language } from "./rrule-words.ts"

const intervalInWords = (seconds: number, language: Language) => {
  const units = ["WEEKLY", "DAILY", "HOURLY", "MINUTELY"] as const
  const unit = units.find((candidate) => (seconds * SECOND) % PERIODS[candidate] === 0) ?? "SECONDLY"
  return everyInWords((seconds * SECOND) / PERIODS[unit], unit, language)
}

const cronInWords = (cron: string, locale: Language, mayBeDaily: boolean) => {
  const expression = plainFields(cron).join(" ")
  try {
    return cronstrue.toString(expression.replace("+", "").replaceAll("#L", "L"), {
      locale,
      use24HourTimeFormat: true,
      // Adds "every day" to times of day. Elsewhere it only adds noise, such as "every minute, every hour".
      verbose: mayBeDaily && /^(\d+ [\d,]+ \* \* \*|@daily|@midnight)$/.test(expression),
      logicalAndDayFields: expression.includes("+"),
    })
  } catch {
    // croner knows a few forms that cronstrue has no words for.
    return cron
  }
}

const rhythmInWords = (timing: Timing, language: Language) => {
  if ("cron" in timing) return cronInWords(timing.cron, language, timing.calendar?.onDayOff !== "skip")
  if ("everySeconds" in timing) return intervalInWords(timing.everySeconds, language)
  return ruleInWords(Result.getOrThrow(readRuleText(timing.rrule, zoneNamed(timing.zone))), language)
}

const onDayOffWords = {
  skip: { en: "on working days only", hu: "csak munkanapokon" },
  before: { en: "or the working day before", hu: "munkaszüneti nap esetén az előző munkanapon" },
  after: { en: "or the next working day", hu: "munkaszüneti nap esetén a következő munkanapon" },
}

const calendarInWords = ({ name, onDayOff, workingDay }: NonNullable<Timing["calendar"]>, language: Language) => {
  const nth = workingDay && ordinal(workingDay, language)
  const days = nth
    ? { en: `on the ${nth} working day of the month`, hu: `a hónap ${nth} munkanapján` }
    : onDayOffWords[onDayOff]
  return `${days[language]} (${language === "en" ? "calendar" : "naptár:"} ${name})`
}

/** A timing in plain words, without its zone. Apart from the rest so that the engine does not load the word lists. */
export const timingInWords = (timing: Timing, language: Language = "en"): string => {
  const { calendar, shiftSeconds, from, until } = timing
  const onWall = (time: string | undefined) =>
    time === undefined ? undefined : Date.parse(time) + zoneNamed(timing.zone).offsetAt(Date.parse(time))
  return [
    rhythmInWords(timing, language),
    calendar && calendarInWords(calendar, language),
    shiftSeconds && (language === "en" ? `${shiftSeconds} s later` : `${shiftSeconds} másodperccel később`),
    ...boundsInWords(onWall(from), onWall(until), language),
  ]
    .filter(Boolean)
    .join(", ")
}
