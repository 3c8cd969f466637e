import { Result } from "effect"
import { limits } from "./limits.ts"

/** A stretch of a list's items, without the commas around it. */
export interface Slice {
  readonly start: number
  readonly end: number
  /** How many items come before it. */
  readonly offset: number
}

/** Where a document's long list lies, so that it can be parsed a slice at a time. */
export interface Outline {
  /** Empty where there is no such list. Otherwise they cover all that is between its brackets. */
  readonly slices: ReadonlyArray<Slice>
}

/** A limit that a document is past. The message is the end of a sentence. */
export interface PastLimit {
  readonly limit: "depth" | "values" | "items"
  readonly message: string
}

/** The list to look for. */
export interface LongList {
  /** Its key in the outermost object. Without one, the document itself is the list. */
  readonly key?: string
  readonly mostItems: number
  /** In the whole document. Default: any number. */
  readonly mostValues?: number
  /** What its items are called. */
  readonly items: string
}

const [quote, backslash, comma, openList, closeList, openObject, closeObject] = new TextEncoder().encode('"\\,[]{}')
const sliceBytes = 128 * 1024

const isPunctuation = new Uint8Array(256)
for (const byte of new TextEncoder().encode('",[]{}')) isPunctuation[byte] = 1

/** Passes over spaces and numbers. In a function of its own, the loop is several times as fast. */
const nextPunctuation = (bytes: Uint8Array, from: number): number => {
  let at = from
  while (at < bytes.length && isPunctuation[bytes[at]!] === 0) at++
  return at
}

const past = (limit: PastLimit["limit"], message: string) => Result.fail<PastLimit>({ limit, message })
const inWords = (amount: number) => amount.toLocaleString("en")

/**
 * Measures JSON before it is parsed. `JSON.parse` cannot be stopped, and can take 30 times a text's size in memory.
 *
 * The limit on values holds for each item of the list, and for all that is outside it. Syntax is left to the parser.
 */
export const outlineJson = (bytes: Uint8Array, list?: LongList): Result.Result<Outline, PastLimit> => {
  const slices: Array<Slice> = []
  const listDepth = list?.key === undefined ? 1 : 2
  const key = new TextEncoder().encode(JSON.stringify(list?.key ?? ""))
  const mostValues = list?.mostValues ?? Infinity
  let [depth, lastString, items, values] = [0, 0, 0, 0]
  /** The slice that is being read, while inside the list. */
  let open: { readonly start: number; readonly offset: number } | undefined
  let [valuesOutside, valuesOfItem] = [0, 0]

  const isTheList = () =>
    list !== undefined &&
    slices.length === 0 &&
    (list.key === undefined || key.every((byte, index) => bytes[lastString + index] === byte))

  for (let at = 0; at < bytes.length; at = nextPunctuation(bytes, at + 1)) {
    const byte = bytes[at]
    if (byte === quote) {
      lastString = at
      for (at++; at < bytes.length && bytes[at] !== quote; at++) if (bytes[at] === backslash) at++
    } else if (byte === closeList || byte === closeObject) {
      if (open !== undefined && depth === listDepth) {
        slices.push({ ...open, end: at })
        open = undefined
      }
      depth--
    } else if (byte === comma || byte === openList || byte === openObject) {
      if (++values > mostValues) return past("values", `has more than ${inWords(mostValues)} JSON values. Split it.`)
      if ((open === undefined ? ++valuesOutside : ++valuesOfItem) > limits.jsonValues) {
        return past("values", `has more than ${inWords(limits.jsonValues)} values. Send less at a time.`)
      }
      if (byte !== comma && ++depth > limits.jsonDepth) {
        const message = `is nested more than ${limits.jsonDepth} levels deep. A payload may have no more than ${limits.payloadDepth} levels.`
        return past("depth", message)
      }
      if (depth !== listDepth) continue
      if (byte === openList && isTheList()) open = { start: at + 1, offset: 0 }
      if (byte !== comma || open === undefined || list === undefined) continue
      valuesOfItem = 0
      if (++items >= list.mostItems) {
        return past("items", `has more than the limit of ${inWords(list.mostItems)} ${list.items}. Split it.`)
      }
      if (at - open.start > sliceBytes) {
        slices.push({ ...open, end: at })
        open = { start: at + 1, offset: items }
      }
    }
  }
  // A list that is never closed is not JSON. The parser will say so when it meets the rest of the document.
  if (open !== undefined) slices.push({ ...open, end: bytes.length })
  return Result.succeed({ slices })
}

// A mark of byte order is skipped at a document's start only.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true })

/** A slice as a JSON array of its own. */
export const sliceText = (bytes: Uint8Array, { start, end, offset }: Slice): string => {
  const items = decoder.decode(bytes.subarray(start, end))
  // After a last comma, an empty slice must not pass for an empty list.
  return offset > 0 && items.trim() === "" ? "[,]" : `[${items}]`
}

/** The document with nothing in its list. */
export const textAroundList = (bytes: Uint8Array, { slices }: Outline): string =>
  new TextDecoder().decode(bytes.subarray(0, slices[0]?.start)) +
  decoder.decode(bytes.subarray(slices.at(-1)?.end ?? bytes.length))
