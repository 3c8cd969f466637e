// Carries JSON through JavaScript with every digit of its numbers.
//
// Node 20 has no `JSON.rawJSON`, and Effect's HTTP modules call `JSON.parse` and `JSON.stringify` themselves. So a number
// that JavaScript would alter, such as 1234567890123456789 or 1.50, travels as a small object that holds its digits: a
// mark. Its key has a NUL, which no stored JSON can have. Marks become numbers again wherever JSON leaves as text.
import { exponentOf, forEachDoubtfulNumber, isTooLong, keepsItsValue, tooLongProblem, writtenOut } from "./numbers.ts"

const markKey = "\0number"

/** How a mark's key looks in JSON text. */
export const writtenMarkKey = JSON.stringify(markKey)
const writtenMark = /\{\s*"\\u0000number":\s*"(-?(?:0|[1-9]\d*)(?:\.\d+)?)"\s*\}/g

/** JSON has a number that cannot be taken. The message is the end of a sentence. */
export class BadNumber extends Error {}

/** Which numbers of a document are passed on exactly, where not all are. */
export interface Parts {
  /** Whether those in the value of this key are. */
  readonly isExact: (key: string) => boolean
  /** What becomes of a number elsewhere that is too long for JavaScript. */
  readonly tooLong: "refuse" | "quote"
  /** Shared by the pieces of a list that is read a piece at a time. */
  readonly growth?: Growth | undefined
}

/** Counts what writing numbers out has added to a list. Each job may be within its limit, and all of them fill the memory. */
export interface Growth {
  characters: number
}

const largestExponent = 1000
/** PostgreSQL writes 1e300 out in full, so a short text of such numbers would come back as a very long one. */
const mostAddedDigits = 2 ** 20
const mostGrowthOfList = 4 * 2 ** 20

const countGrowth = (growth: Growth | undefined, characters: number) => {
  if (growth !== undefined && (growth.characters += characters) > mostGrowthOfList) {
    throw new BadNumber(
      "has numbers with exponents that make the list over 4 MB longer when written out. Split the list.",
    )
  }
}

/** Whether it has more digits, before the point or after it, than PostgreSQL can store. */
const isUnstorable = (number: string) => {
  if (number.length <= 16_383) return false
  const [whole = "", fraction = ""] = number.replace("-", "").split(".")
  return whole.length > 131_072 || fraction.length > 16_383
}

/** JSON text with marks in place of the numbers that `JSON.parse` would alter. Throws `BadNumber`, but never on stored JSON. */
export const markNumbers = (text: string, parts?: Parts): string => {
  let [marked, copied, addedDigits] = ["", 0, 0]
  const replacementOf = (number: string, isExact: boolean) => {
    const exponent = exponentOf(number)
    const size = Math.abs(exponent ?? 0)
    if (size > 30) addedDigits += size
    if (size > largestExponent || addedDigits > mostAddedDigits) {
      throw new BadNumber(`has an exponent over ${largestExponent}, or numbers that come to over 1 MB written out.`)
    }
    const digits = exponent === undefined ? number : writtenOut(number)
    if (isUnstorable(digits)) throw new BadNumber("has a number with more digits than PostgreSQL can store.")
    if (isExact) {
      const survives = exponent === undefined ? String(Number(number)) === number : keepsItsValue(number)
      if (exponent !== undefined)
        countGrowth(parts?.growth, (survives ? String(Number(number)) : digits).length - number.length)
      return survives ? undefined : `{${writtenMarkKey}:"${digits}"}`
    }
    if (!isTooLong(digits)) return undefined
    if (parts?.tooLong !== "quote") throw new BadNumber(tooLongProblem(digits))
    countGrowth(parts.growth, digits.length - number.length)
    return `"${digits}"`
  }
  const visit = (number: string, start: number, isWithin: boolean) => {
    const replacement = replacementOf(number, parts === undefined || isWithin)
    if (replacement === undefined) return
    marked += text.slice(copied, start) + replacement
    copied = start + number.length
  }
  forEachDoubtfulNumber(text, visit, parts?.isExact)
  return marked + text.slice(copied)
}

/** JSON text with numbers in place of its marks. */
export const unmarkNumbers = (text: string): string =>
  text.includes(writtenMarkKey) ? text.replace(writtenMark, "$1") : text

/** `JSON.parse`, with marks. */
export const parseExact = (text: string, parts?: Parts): unknown => JSON.parse(markNumbers(text, parts))

/** `JSON.stringify` for a value that may hold marks. */
export const stringifyExact = (value: unknown, indent?: number): string =>
  unmarkNumbers(JSON.stringify(value, null, indent) ?? "null")

export const isMark = (value: object): boolean => markKey in value

const isPayloadKey = (key: string) => key.trim().toLowerCase() === "payload"

/** Parses jobs or schedules as people write them. A payload is exact, and a long number elsewhere, as in a key, is text. */
export const parseRecord = (text: string, growth?: Growth): unknown =>
  parseExact(text, { isExact: isPayloadKey, tooLong: "quote", growth })
