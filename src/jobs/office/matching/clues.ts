// What a paper's text says about which invoice it is. Nothing here knows any invoice.
import { passesCheckDigit } from "../companies/tax-number.ts"

/** Words that stand together on a line, and could be an invoice's number. */
export interface Span {
  /** As `spellingOf` gives it. */
  readonly spelling: string
  /** The positions of its first and last word in the text. */
  readonly first: number
  readonly last: number
  /** The words before it call it an invoice's number. */
  readonly labelled: boolean
  /** The words before it say that it is another invoice's, such as the original of a correction. */
  readonly isReference: boolean
}

export interface Clues {
  /** The whole text, folded. */
  readonly text: string
  readonly spans: ReadonlyArray<Span>
  /** The 8 digits of everything that could be a tax number. */
  readonly taxNumbers: ReadonlySet<string>
  /** Those that are written as tax numbers, and have a right check digit. */
  readonly parties: ReadonlySet<string>
  /** The whole part of everything that could be an amount. */
  readonly amounts: ReadonlySet<string>
  /** Whether it has anything that is written as money. */
  readonly hasMoney: boolean
  /** What its heading calls it, if that is not a plain invoice. */
  readonly heading: "correction" | "noInvoice" | undefined
}

/** An invoice names itself near its start. The limit keeps a book from costing what a book would. */
const readLength = 30_000
const longestNumber = { words: 7, characters: 60 }

const withoutAccents = (text: string) =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[\p{Pd}−]/gu, "-")

export const fold = (text: string) => withoutAccents(text).toLowerCase()

/** A full stop after a letter ends a word too, as in "No.15". */
const wordsIn = (line: string) =>
  line
    .split(/[\s:;,()[\]"'„”“#|*]+|(?<=\p{L})\./u)
    .map((word) => word.replace(/\.$/, ""))
    .filter((word) => word !== "")

const spell = (words: ReadonlyArray<string>) =>
  words
    .join(" ")
    .replace(/ ?([-/]) ?/g, "$1")
    .toLowerCase()

/** A number without what varies from print to print: letter case, accents, kinds of dash, and spaces beside a separator. */
export const spellingOf = (number: string) => spell(wordsIn(withoutAccents(number)))

const label = /(sorszam\w*|szamla ?szam\w*|szamla|szla|bizonylat ?szam\w*|invoice( (no|nr|number))?)$/
/** A row of labels that begins with the number's, above a row of values. */
const labelsRow = /^ *((szamla )?sorszama?|szamla ?szama?|invoice (no|number))\b\D*$/
const reference =
  /(eredeti|elozo|korabbi|eloleg\w*|hivatkoz\w*|modositott|helyesbitett|sztornozott|kiegyenlitetlen|lejart|original|previous|advance|overdue) ?(szamla\w*|bizonylat\w*|invoice)( (sor)?szama| no| number)?$/

/** "2027/1" is not all of "2027/1 /B", nor of "A- 2027/1". */
const isCutOff = (before = "", after = "") => /\w[-/]$/.test(before) || /^\/\w/.test(after)

/** After its first word, a number goes on only with digits, capitals and separators. */
const mayContinue = (word: string) => /\d/.test(word) || !/\p{Ll}/u.test(word)

const spansIn = (lines: ReadonlyArray<string>) => {
  const spans: Array<Span> = []
  const earlier: Array<string> = []
  for (const [row, words] of lines.map(wordsIn).entries()) {
    const isBelowLabel = labelsRow.test(lines[row - 1]?.toLowerCase() ?? "")
    for (const [start, word] of words.entries()) {
      const lead = earlier.slice(-4).join(" ").toLowerCase()
      const labelled = label.test(lead) || (isBelowLabel && start === 0)
      const context = { first: earlier.length, labelled, isReference: reference.test(lead) }
      const following = words.slice(start + 1, start + longestNumber.words)
      const stop = following.findIndex((next) => !mayContinue(next))
      for (let more = 0; more <= (stop < 0 ? following.length : stop); more++) {
        const spelling = spell([word, ...following.slice(0, more)])
        const isWhole = !isCutOff(words[start - 1], words[start + more + 1])
        if (isWhole && /\d/.test(spelling) && spelling.length <= longestNumber.characters) {
          spans.push({ ...context, spelling, last: context.first + more })
        }
      }
      earlier.push(word.slice(-30))
    }
  }
  return spans
}

/** 12892312-2-41, also with spaces that OCR has put in; 12892312241; and HU12892312, but not an IBAN. */
const writtenTaxNumber =
  /(?<![\d-])(?:\d ?){8}(?=- ?[1-5] ?- ?\d\d(?!\d))|(?<![\d-])\d{8}(?=[1-5]\d\d(?!\d))|(?<=\bhu ?)\d{8}(?! ?\d{4}|\d)/g
/** Not one block of a bank account. */
const eightDigits = /(?<!\w|\d{8} ?-? ?)\d{8}(?!\d| ?-? ?\d{8})/g

const groupedAmount = /(?<!\d)\d{1,3}(?:[ .,]\d{3}){1,4}(?!\d)/g

const money = /\d ?(ft|huf|eur|usd)\b|[€$] ?\d|\d ?€|(?<![\d.])\d{1,3}[ .,]\d{3}(?!\d)/

const amountsIn = (text: string) => [
  ...(text.match(/\d{1,15}/g) ?? []),
  // Columns run together, so "2 127 000" may be a quantity and a price.
  ...(text.match(groupedAmount) ?? []).flatMap((amount) => {
    const groups = amount.split(/\D/)
    return groups.flatMap((_, from) => groups.map((_, to) => groups.slice(from, to + 1).join("")))
  }),
]

const headLength = 600
const fieldEnding = String.raw` *(:|(sor)?szama?\b|azonosito|kelte|datuma|alapjan|szerint|no\b|number)`

/**
 * Finds these words as a paper's heading: alone on a line, or near the top, where another column can share their line.
 * "Szállítólevél száma: 12" and "Számla és szállítólevél" are on invoices.
 */
const headingOf = (words: string) => {
  const alone = new RegExp(String.raw`^ *(${words})( +\S{0,30}\d\S{0,30})? *$`, "m")
  const nearTop = new RegExp(String.raw`(?<!szamla *(es|/|-|,) *)\b(${words})\b(?!${fieldEnding})`)
  return { test: (text: string) => alone.test(text) || nearTop.test(text.slice(0, headLength)) }
}

const noInvoiceHeading = headingOf(
  "(fizetesi )?(felszolitas|emlekezteto)|egyenlegkozlo( level)?|dijbekero|elolegbekero|szallitolevel|teljesitesigazolas|" +
    "bankszamlakivonat|szamlakivonat|pro ?forma( szamla| invoice)?|(payment )?reminder|delivery note|statement of account",
)
const correctionHeading = headingOf(
  "(sz?torno|ervenytelenito|helyesbito|modosito|jovairo) ?(szamla|okirat)|credit note|(corrective|cancellation) invoice",
)

export const cluesIn = (paper: string): Clues => {
  const plain = withoutAccents(paper.slice(0, readLength)).slice(0, readLength)
  const text = plain.toLowerCase()
  const written = (text.match(writtenTaxNumber) ?? []).map((digits) => digits.replaceAll(" ", ""))
  return {
    text,
    spans: spansIn(plain.split("\n")),
    taxNumbers: new Set([...written, ...(text.match(eightDigits) ?? [])]),
    parties: new Set(written.filter(passesCheckDigit)),
    amounts: new Set(amountsIn(text).filter((amount) => amount !== "")),
    hasMoney: money.test(text),
    heading: noInvoiceHeading.test(text) ? "noInvoice" : correctionHeading.test(text) ? "correction" : undefined,
  }
}
