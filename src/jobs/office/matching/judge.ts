// Decides which invoice a paper is. A wrong match hides a missing paper, so any doubt leaves the choice to a person.
import type { MatchReason } from "../documents/api.ts"
import { type Clues, fold, type Span, spellingOf } from "./clues.ts"

/** An invoice whose hash is the paper's, or whose number is at least like something in its text. */
export interface Candidate {
  readonly id: number
  readonly company: string
  readonly number: string
  readonly supplier: string
  /** The number of the invoice that it modifies. */
  readonly modifies: string | null
  /** Each side's tax number, and its member's if it is a VAT group. A private or foreign customer has none. */
  readonly ownSide: ReadonlyArray<string>
  readonly otherSide: ReadonlyArray<string>
  readonly partnerName: string | null
  /** The whole parts of its net and gross totals. */
  readonly totals: ReadonlyArray<string>
  readonly hasHash: boolean
  /** The spellings in the text that have its number's key. */
  readonly spellings: ReadonlyArray<string>
}

export interface Verdict {
  readonly id: number
  readonly company: string
  readonly state: "matched" | "suggested"
  readonly reason: MatchReason
}

interface Paper extends Clues {
  readonly ocr: boolean
}

/** A number such as "12" or "2027" is also on every paper that has a quantity or a date. */
const isCommonplace = (spelling: string) => /^\d{1,5}$/.test(spelling)

/** Where the text has the invoice's number as it is written. */
const placesOf = (paper: Paper, { number }: Candidate) => {
  const spelling = spellingOf(number)
  return paper.spans.filter((span) => span.spelling === spelling && (span.labelled || !isCommonplace(spelling)))
}

const isInside = (inner: Span, outer: Span) =>
  outer.first <= inner.first && inner.last <= outer.last && outer.spelling !== inner.spelling

/** Whether the paper is between the invoice's parties. Suppliers share numbers, so the number alone says little. */
const partiesOn = (paper: Paper, invoice: Candidate, showsTotal: boolean) => {
  const shows = (side: ReadonlyArray<string>) => side.some((taxNumber) => paper.taxNumbers.has(taxNumber))
  if (shows(invoice.otherSide)) return "same"
  if ([...paper.parties].some((taxNumber) => !invoice.ownSide.includes(taxNumber))) return "others"
  const showsName = invoice.partnerName !== null && paper.text.includes(fold(invoice.partnerName))
  return invoice.otherSide.length === 0 && shows(invoice.ownSide) && (showsTotal || showsName) ? "same" : "unknown"
}

/** `text` if all agrees, the doubt if there is one, and undefined if the paper is not this invoice. */
const weigh = (paper: Paper, invoice: Candidate, places: ReadonlyArray<Span>): MatchReason | undefined => {
  const showsTotal = invoice.totals.some((total) => paper.amounts.has(total))
  const parties = partiesOn(paper, invoice, showsTotal)
  if (parties === "others") return undefined
  if (places.length === 0) {
    // Something only like its number, such as "2O27/1", needs both the parties and the total.
    const spelling = spellingOf(invoice.number)
    const isLike = invoice.spellings.some((found) => found !== spelling || isCommonplace(spelling))
    if (!isLike || parties !== "same" || !showsTotal) return undefined
    if (!paper.ocr || isCommonplace(spelling)) return "unsureNumber"
  }
  if (parties === "unknown") return "noTaxNumber"
  const isOnlyReferredTo = places.length > 0 && places.every(({ isReference }) => isReference)
  const isOtherKind = paper.heading === "noInvoice" || (paper.heading === "correction" && invoice.modifies === null)
  if (isOnlyReferredTo || isOtherKind) return "mentioned"
  // One misread digit gives the number of the same supplier's next invoice, so the total has to agree too.
  return paper.ocr && paper.hasMoney && invoice.totals.length > 0 && !showsTotal ? "otherTotal" : "text"
}

const mostSuggestions = 50

/** One report to NAV can modify several invoices under one number. Those are all the same paper. */
const reportOf = ({ company, supplier, number }: Candidate) => JSON.stringify([company, supplier, number])

export const judge = (paper: Paper, candidates: ReadonlyArray<Candidate>): ReadonlyArray<Verdict> => {
  const byHash = candidates.filter(({ hasHash }) => hasHash)
  const placed = candidates.map((invoice) => ({ invoice, places: placesOf(paper, invoice) }))
  const everyPlace = placed.flatMap(({ places }) => places.slice(0, 20))
  const weighed =
    byHash.length > 0
      ? byHash.map((invoice) => ({ invoice, reason: "hash" as const }))
      : placed.flatMap(({ invoice, places }) => {
          // "2027/1" is not meant where it is only the end of "AB 2027/1", which is an invoice too.
          const own = places.filter((place) => !everyPlace.some((other) => isInside(place, other)))
          const reason = own.length === 0 && places.length > 0 ? undefined : weigh(paper, invoice, own)
          return reason === undefined ? [] : [{ invoice, reason }]
        })

  // A correction names its original, and NAV's data says which of the two is the correction.
  const fitting = weighed.filter(({ reason }) => reason === "hash" || reason === "text")
  const sure = fitting.filter(
    ({ invoice }) =>
      !fitting.some(
        (other) => other.invoice.modifies === invoice.number && other.invoice.supplier === invoice.supplier,
      ),
  )
  const isClear = new Set(sure.map(({ invoice }) => reportOf(invoice))).size === 1
  return (isClear ? sure : weighed.slice(0, mostSuggestions)).map(({ invoice: { id, company }, reason }) =>
    isClear
      ? { id, company, state: "matched", reason }
      : { id, company, state: "suggested", reason: reason === "hash" || reason === "text" ? "several" : reason },
  )
}
