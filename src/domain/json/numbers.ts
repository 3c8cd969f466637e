// JSON allows any number, and JavaScript keeps about 16 digits. These find the numbers in JSON text that it would alter.

const isDigit = (code: number) => code >= 48 && code <= 57
const validNumber = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([-+]?\d+))?$/

const endOfString = (text: string, opening: number): number => {
  for (let quote = text.indexOf('"', opening + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0
    while (text[quote - 1 - backslashes] === "\\") backslashes++
    if (backslashes % 2 === 0) return quote
  }
  return text.length
}

/** `.`, `e`, `E`, `+` and `-`. */
const isPunctuation = (code: number) => code === 46 || code === 101 || code === 69 || code === 43 || code === 45

/**
 * Calls `visit` with each number of JSON text whose spelling may not survive, and where it starts. `isWithin` says
 * whether the number is in the value of a key that `isWanted` accepts, at any depth.
 */
export const forEachDoubtfulNumber = (
  text: string,
  visit: (number: string, start: number, isWithin: boolean) => void,
  isWanted?: (key: string) => boolean,
): void => {
  let [depth, stringStart, stringEnd] = [0, 0, 0]
  /** The depth of the wanted key whose value is being read. */
  let wantedDepth = Infinity
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (character === '"') {
      stringStart = at + 1
      stringEnd = at = endOfString(text, at)
    } else if (character === ":") {
      if (depth < wantedDepth && isWanted?.(text.slice(stringStart, stringEnd))) wantedDepth = depth
    } else if (character === "[" || character === "{") {
      depth++
    } else if (character === "," || character === "]" || character === "}") {
      if (depth === wantedDepth) wantedDepth = Infinity
      if (character !== ",") depth--
    } else if (character === "-" || isDigit(text.charCodeAt(at))) {
      const start = at
      let isWhole = true
      for (let code = text.charCodeAt(at + 1); isDigit(code) || isPunctuation(code); code = text.charCodeAt(++at + 1)) {
        isWhole &&= isDigit(code)
      }
      if (isWhole && at - start < 15) continue
      const number = text.slice(start, at + 1)
      if (validNumber.test(number)) visit(number, start, depth >= wantedDepth)
    }
  }
}

/** Undefined for a number that is written without one. */
export const exponentOf = (number: string): number | undefined => {
  const at = Math.max(number.indexOf("e"), number.indexOf("E"))
  return at < 0 ? undefined : Number(number.slice(at + 1))
}

/** A number with no exponent, as PostgreSQL writes it: 1.50e3 is 1500. */
export const writtenOut = (number: string): string => {
  const [, sign = "", whole = "", fraction = "", exponent] = validNumber.exec(number) ?? []
  if (exponent === undefined) return number
  const point = whole.length + Number(exponent)
  const digits = "0".repeat(Math.max(0, 1 - point)) + (whole + fraction).padEnd(point, "0")
  const [before, after] = [digits.slice(0, Math.max(1, point)), digits.slice(Math.max(1, point))]
  return `${sign}${before.replace(/^0+(?=\d)/, "")}${after === "" ? "" : `.${after}`}`
}

const withoutLastZeros = (number: string) => {
  let end = number.length
  if (number.includes(".")) while (number[end - 1] === "0") end--
  return number.slice(0, number[end - 1] === "." ? end - 1 : end)
}

/** Whether JavaScript gives the same value back. */
export const keepsItsValue = (number: string): boolean =>
  withoutLastZeros(writtenOut(String(Number(number)))) === withoutLastZeros(writtenOut(number))

/**
 * Whether a written-out number is too long for JavaScript, as an id can be. A long fraction, such as SQL's result for
 * 1/3, is not: it becomes the nearest float, as every fraction does.
 */
export const isTooLong = (number: string): boolean =>
  number.length > 15 && /^-?\d{16}/.test(number) && !keepsItsValue(number)

/** The end of a sentence about such a number. */
export const tooLongProblem = (number: string): string =>
  `has the number ${number.length > 40 ? `${number.slice(0, 40)}…` : number}, which is too large for JavaScript to keep exactly. Put it in quotes.`

/** Deeper than this, a search could run out of stack. */
const deepestSearch = 200

/**
 * Whether parsed JSON may have a number that was rounded, which takes 16 digits before the point.
 * This is much quicker than reading the text, since it need not look inside strings.
 */
export const mayHaveHugeNumber = (value: unknown, depth = 0): boolean => {
  if (typeof value === "number") return Math.abs(value) >= 1e15
  if (typeof value !== "object" || value === null) return false
  if (depth > deepestSearch) return true
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length; at++) if (mayHaveHugeNumber(value[at], depth + 1)) return true
  } else {
    for (const key in value) if (mayHaveHugeNumber((value as Record<string, unknown>)[key], depth + 1)) return true
  }
  return false
}

/** The first number that is too long in JSON text as we store it, where such a number never has an exponent. */
export const firstTooLongNumber = (text: string): string | undefined => {
  let found: string | undefined
  forEachDoubtfulNumber(text, (number) => (found ??= isTooLong(number) ? number : undefined))
  return found
}
