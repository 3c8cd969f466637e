import { DateTime, Option, Result } from "effect"
import type { Words } from "../shared/words.ts"
import { parseTaxNumber } from "./tax-number.ts"

/** A cell's value, or what is wrong with it. No message quotes free text, which could be a misplaced password. */
export type CellReader<A> = (text: string) => Result.Result<A, Words>

const fault = (en: string, hu: string) => Result.fail({ en, hu })

// No "x": where that means yes, an empty cell means no, and here it keeps the stored value.
const yes = /^(1|true|t|yes|y|on|igen|i|igaz|be)$/i
const no = /^(0|false|f|no|n|off|nem|hamis|ki)$/i

export const readFlag: CellReader<boolean> = (text) =>
  yes.test(text) || no.test(text) ? Result.succeed(yes.test(text)) : fault("must be yes or no", "igen vagy nem lehet")

const minutesPer = [
  [/^(m|mins?|minutes?|p|perc)?$/, 1],
  [/^(h|hrs?|hours?|ó|óra)$/, 60],
  [/^(d|days?|nap)$/, 1440],
] as const

export const readMinutes: CellReader<number> = (text) => {
  const [, count, unit = ""] = /^(\d+)(?:[.,]0{1,2})?\s*(\p{L}*)$/u.exec(text.toLowerCase()) ?? []
  const minutes = Number(count) * (minutesPer.find(([pattern]) => pattern.test(unit))?.[1] ?? NaN)
  return minutes >= 1 && minutes <= 1440
    ? Result.succeed(minutes)
    : fault(
        'must be from 1 minute to 24 hours, written like 15, "30 min" or "2 hours"',
        "1 perc és 24 óra között lehet, például 15, „30 perc” vagy „2 óra”",
      )
}

/** NAV's days are Hungary's, wherever the engine runs. */
export const navZone = "Europe/Budapest"

/** The day in Hungary at an instant, as 2026-01-31. */
export const dayOf = (at: Date): string => DateTime.formatIsoDate(DateTime.makeZonedUnsafe(at, { timeZone: navZone }))

const datePattern =
  /^(\d{1,4})[-./ ]+(\d{1,2})[-./ ]+(\d{1,4})\.?(?:[T ]+(\d{1,2}):(\d{2})(?::(\d{2}(?:\.\d+)?))? ?(Z|[+-]\d{2}:?\d{2})?)?$/
const notADate = (en: string, hu: string) => fault(`${en}. Write it like 2026-01-31`, `${hu}. Így írja: 2026-01-31`)

/** An instant, and whether a time of day was given. Without an offset it is Budapest time. */
export const readMoment: CellReader<{ readonly at: Date; readonly wholeDay: boolean }> = (text) => {
  const [, a = "", b = "", c = "", hour, minute = "00", second = "00", offset] =
    datePattern.exec(text.replace(/^(\d{4})(\d{2})(\d{2})$/, "$1-$2-$3")) ?? []
  if (a.length !== 4 && c.length !== 4)
    return notADate("is not a date with a four-digit year", "nem dátum, vagy az évszáma nem négyjegyű")
  if (a.length !== 4 && Number(a) <= 12 && Number(b) <= 12 && Number(a) !== Number(b)) {
    return notADate(`"${text}" could be day first or month first`, `„${text}” nappal és hónappal is kezdődhet`)
  }
  const parts = a.length === 4 ? [a, b, c] : Number(b) > 12 ? [c, a, b] : [c, b, a]
  const day = parts.map((part) => part.padStart(2, "0")).join("-")
  const iso = `${day}T${(hour ?? "0").padStart(2, "0")}:${minute}:${second}${offset ?? "Z"}`
  const moment = DateTime.makeZoned(iso, { timeZone: navZone, adjustForTimeZone: offset === undefined })
  if (Option.isNone(moment) || !new Date(day).toJSON()?.startsWith(day)) {
    return fault(`"${text}" is not a day in the calendar`, `„${text}” nem létező nap`)
  }
  // NAV's schema refuses an earlier instant.
  if (DateTime.toEpochMillis(moment.value) < Date.UTC(2010, 0, 1))
    return fault(`"${text}" must be after 2010-01-01`, `„${text}” túl korai, 2010. január 1. utáni nap kell`)
  return Result.succeed({ at: DateTime.toDateUtc(moment.value), wholeDay: hour === undefined })
}

const withZeroDecimals = /^(\d+)[.,]0+$/
const inThousands = /^\d{2}([.,'])\d{3}\1\d{3}(\1\d{3})?$/
const scientific = /^(\d)[.,](\d+)E\+?(\d+)$/i

/** A spreadsheet takes a tax number without dashes for a number, and may save it in any of its number formats. */
export const readTaxNumber: CellReader<string> = (text) => {
  const [, first, rest = "", exponent] = scientific.exec(text) ?? []
  if (first !== undefined && rest.length !== Number(exponent)) {
    return fault(
      "is a number that the spreadsheet has rounded. Import the .xlsx file, or format the column as text",
      "a táblázatkezelő kerekítette. Töltse fel az .xlsx fájlt, vagy formázza az oszlopot szövegként",
    )
  }
  const digits =
    first !== undefined
      ? first + rest
      : inThousands.test(text)
        ? text.replace(/\D/g, "")
        : text.replace(withZeroDecimals, "$1")
  const taxNumber = parseTaxNumber(digits)
  return taxNumber === undefined
    ? fault("must be 8 digits, or 11 as in 12892312-2-41", "8 vagy 11 számjegy lehet, például 12892312-2-41")
    : Result.succeed(taxNumber)
}

export const readLogin: CellReader<string> = (text) =>
  /^[a-zA-Z0-9]{6,15}$/.test(text)
    ? Result.succeed(text)
    : fault(
        "must be the technical user's name: 6 to 15 letters and digits",
        "6–15 ékezet nélküli betű és számjegy lehet",
      )

export const readText =
  (limit: number): CellReader<string> =>
  (text) =>
    text.length <= limit
      ? Result.succeed(text.normalize().replace(/[\s\p{Cc}]+/gu, " "))
      : fault(`is longer than ${limit} characters`, `legfeljebb ${limit} karakter lehet`)

/** What a formula that failed shows, in English and in Hungarian Excel. */
const formulaErrors = /^#(N\/A|HIÁNYZIK|(REF|HIV|VALUE|ÉRTÉK|DIV\/0|ZÉRÓOSZTÓ|NUM|SZÁM|NULL|NULLA)!|(NAME|NÉV)\?)$/

/** Refuses the result of a formula that failed, which would otherwise pass for a name, a group or a password. */
export const unlessFormulaError = <A>(text: string, read: CellReader<A>) =>
  formulaErrors.test(text) ? fault(`holds the spreadsheet's error ${text}`, `hibás képlet (${text})`) : read(text)

/** Stands for every company where a label rule names one, so no company may have it as its id. */
export const everyCompany = "*"

/** An id can never change, so `1002` must not slip in as `1,002`, `1002.0` or `1.002E+03`. */
export const readId: CellReader<string> = (text) => {
  if (text === everyCompany) return fault(`cannot be ${everyCompany}`, `nem lehet ${everyCompany}`)
  return /^(\d+[.,]0+|\d{1,3}([.,\s]\d{3})+|\d[.,]?\d*E[+-]\d+)$/i.test(text)
    ? fault(
        "is a number that the spreadsheet has reformatted. Format the column as text",
        "a táblázatkezelő számként átformázta. Formázza az oszlopot szövegként",
      )
    : readText(200)(text)
}
