import { PERIODS, type RuleText, WEEKDAYS } from "./rrule-text.ts"
import { DAY } from "./zone.ts"

// The library has words for rules, but none in Hungarian.

export type Language = "en" | "hu"

const englishOrdinal = (n: number) =>
  `${n}${(n % 100 < 11 || n % 100 > 13 ? ["th", "st", "nd", "rd"][n % 10] : "") || "th"}`

/** `3rd`, `last`, `2nd last`. */
export const ordinal = (n: number, language: Language): string => {
  if (language === "hu") return n > 0 ? `${n}.` : n === -1 ? "utolsó" : `hátulról ${-n}.`
  return n > 0 ? englishOrdinal(n) : n === -1 ? "last" : `${englishOrdinal(-n)} last`
}

/** A time on a wall clock, without the time of day where that is the day's start or end. */
const wallText = (wall: number): string =>
  new Date(wall)
    .toISOString()
    .slice(0, 16)
    .replace(/T(00:00|23:59)$/, "")
    .replace("T", " ")

const units = {
  SECONDLY: { en: "second", hu: "másodpercenként" },
  MINUTELY: { en: "minute", hu: "percenként" },
  HOURLY: { en: "hour", hu: "óránként" },
  DAILY: { en: "day", hu: "naponta" },
  WEEKLY: { en: "week", hu: "hetente" },
  MONTHLY: { en: "month", hu: "havonta" },
  YEARLY: { en: "year", hu: "évente" },
}

export const everyInWords = (count: number, frequency: keyof typeof units, language: Language) => {
  const { en, hu } = units[frequency]
  if (language === "en") return count === 1 ? `Every ${en}` : `Every ${count} ${en}s`
  return count === 1 ? hu.charAt(0).toUpperCase() + hu.slice(1) : `${count} ${hu}`
}

const phrases = {
  en: {
    months: (list: string) => `in ${list}`,
    weeks: (list: string) => `in the ${list} week`,
    yearDays: (list: string) => `on the ${list} day of the year`,
    monthDays: (list: string) => `on the ${list} day of the month`,
    weekdays: (list: string) => `on ${list}`,
    numberedWeekday: (nth: string, weekday: string) => `the ${nth} ${weekday}`,
    times: (list: string) => `at ${list}`,
    hours: (list: string) => `in hour ${list}`,
    minutes: (list: string) => `at minute ${list}`,
    seconds: (list: string) => `at second ${list}`,
    positions: (list: string) => `only the ${list} of those`,
    count: (count: string) => (count === "1" ? "once" : `${count} times`),
    start: (time: string) => `from ${time}`,
    until: (time: string) => `until ${time}`,
    added: (count: number) => `${count} more listed`,
    excluded: (count: number) => `${count} left out`,
  },
  hu: {
    months: (list: string) => `${list} hónapban`,
    weeks: (list: string) => `az év ${list} hetében`,
    yearDays: (list: string) => `az év ${list} napján`,
    monthDays: (list: string) => `a hónap ${list} napján`,
    weekdays: (list: string) => list,
    numberedWeekday: (nth: string, weekday: string) => `${nth} ${weekday}`,
    times: (list: string) => `${list}-kor`,
    hours: (list: string) => `${list} órakor`,
    minutes: (list: string) => `${list} perckor`,
    seconds: (list: string) => `${list} másodperckor`,
    positions: (list: string) => `ezek közül csak: ${list}`,
    count: (count: string) => `${count} alkalommal`,
    start: (time: string) => `kezdete: ${time}`,
    until: (time: string) => `vége: ${time}`,
    added: (count: number) => `${count} további időponttal`,
    excluded: (count: number) => `${count} kivétellel`,
  },
}

export const boundsInWords = (from: number | undefined, until: number | undefined, language: Language) => [
  from !== undefined && phrases[language].start(wallText(from)),
  until !== undefined && phrases[language].until(wallText(until)),
]

const MOST_TIMES_LISTED = 6
/** 4 January 1970 was a Sunday. */
const FIRST_SUNDAY = 3 * DAY

export const ruleInWords = (
  { frequency, parts, start, until, added, excluded }: RuleText,
  language: Language,
): string => {
  const say = phrases[language]
  const began = new Date(start)
  const listed = (items: ReadonlyArray<string>) => new Intl.ListFormat(language === "en" ? "en-GB" : "hu").format(items)
  const named = (time: number, options: Intl.DateTimeFormatOptions) =>
    new Date(time).toLocaleDateString(language, { ...options, timeZone: "UTC" })
  const nth = (n: string) => ordinal(Number(n), language)
  const month = (n: string) => named(Date.UTC(1970, Number(n) - 1), { month: "long" })
  const weekday = (code: string) => {
    const name = named(FIRST_SUNDAY + WEEKDAYS.indexOf(code.slice(-2)) * DAY, { weekday: "long" })
    return code.length > 2 ? say.numberedWeekday(nth(code.slice(0, -2)), name) : name
  }
  const phrase = (
    words: (list: string) => string,
    values: ReadonlyArray<string> | undefined,
    word = (n: string) => n,
  ) => values !== undefined && words(listed(values.map(word)))

  // What the parts leave open is taken from DTSTART.
  const namesNoDay = !parts.BYDAY && !parts.BYMONTHDAY && !parts.BYYEARDAY
  const isByDate = namesNoDay && !parts.BYWEEKNO && PERIODS[frequency] >= PERIODS.MONTHLY
  const isByWeekday = namesNoDay && (frequency === "WEEKLY" || parts.BYWEEKNO !== undefined)
  const orStart = (values: ReadonlyArray<string> | undefined, applies: boolean, own: number | string | undefined) =>
    values ?? (applies ? [String(own)] : undefined)
  const namesTimes = PERIODS[frequency] >= DAY
  const hours = orStart(parts.BYHOUR, namesTimes, began.getUTCHours())
  const minutes = orStart(parts.BYMINUTE, namesTimes, began.getUTCMinutes())
  const times = hours?.flatMap(
    (hour) => minutes?.map((minute) => `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`) ?? [],
  )

  return [
    everyInWords(Number(parts.INTERVAL?.[0] ?? 1), frequency, language),
    phrase(say.months, orStart(parts.BYMONTH, isByDate && frequency === "YEARLY", began.getUTCMonth() + 1), month),
    phrase(say.weeks, parts.BYWEEKNO, nth),
    phrase(say.yearDays, parts.BYYEARDAY, nth),
    phrase(say.monthDays, orStart(parts.BYMONTHDAY, isByDate, began.getUTCDate()), nth),
    phrase(say.weekdays, orStart(parts.BYDAY, isByWeekday, WEEKDAYS[began.getUTCDay()]), weekday),
    ...(namesTimes && times !== undefined && times.length <= MOST_TIMES_LISTED
      ? [phrase(say.times, times.toSorted())]
      : [phrase(say.hours, hours), phrase(say.minutes, minutes)]),
    phrase(say.seconds, parts.BYSECOND),
    phrase(say.positions, parts.BYSETPOS, nth),
    phrase(say.count, parts.COUNT),
    ...boundsInWords(
      namesTimes ? Math.floor(start / DAY) * DAY : start,
      until < Infinity ? until : undefined,
      language,
    ),
    added.length > 0 && say.added(added.length),
    excluded.length > 0 && say.excluded(excluded.length),
  ]
    .filter(Boolean)
    .join(", ")
}
