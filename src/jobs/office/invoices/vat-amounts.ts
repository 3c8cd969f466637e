// NAV lets an invoice leave out much of its VAT: a line need not state any, and a simplified invoice has only gross
// amounts. This file works out what is left out, and never changes what is stated.
import { Array, BigDecimal } from "effect"
import { decimal, minus, plainText, sum, totalOf } from "./decimal.ts"
import type { InvoiceLine, InvoiceVatTotal } from "./invoice.ts"

type Taxed = Omit<InvoiceVatTotal, "position">

/** Every amount is given twice: in the invoice's currency, and in forints. */
const inCurrency = { net: "net", vat: "vat", gross: "gross" } as const
const inForints = { net: "netHuf", vat: "vatHuf", gross: "grossHuf" } as const
type Side = typeof inCurrency | typeof inForints

/** The rate that a VAT content stands for: 0.2126 of the gross amount is 0.27 of the net. */
export const rateOfContent = (content: string): string | null =>
  Number(content) >= 0 && Number(content) < 1
    ? String(Math.round((100 * Number(content)) / (1 - Number(content))) / 100)
    : null

const rateKey = ({ vatRate, vatCase }: Taxed) => `${vatRate && Number(vatRate)} ${vatCase}`

/** VAT on a whole number of forints is a whole number too. */
const placesFor = (amount: string | null, forints: boolean) =>
  forints && amount !== null && BigDecimal.isInteger(decimal(amount)) ? 0 : 2

const estimateVat = (row: Taxed, side: Side, places: number) => {
  const [net, gross] = [row[side.net], row[side.gross]]
  if (net !== null && gross !== null) return decimal(minus(gross, net))
  const [base, share] = net === null ? [gross, row.vatContent] : [net, row.vatRate]
  return BigDecimal.round(BigDecimal.multiply(decimal(base ?? "0"), decimal(share ?? "0")), { scale: places })
}

const lacksVat = (row: Taxed, side: Side) => row[side.vat] === null && (row[side.net] ?? row[side.gross]) !== null

const withVat = <Row extends Taxed>(row: Row, side: Side, amount: BigDecimal.BigDecimal): Row => {
  const vat = plainText(amount)
  const net = row[side.net] ?? minus(row[side.gross] ?? "0", vat)
  return { ...row, [side.vat]: vat, [side.net]: net, [side.gross]: row[side.gross] ?? sum([net, vat]) }
}

const sidesOf = (currency: string | null) =>
  [
    { side: inCurrency, forints: currency === "HUF" },
    { side: inForints, forints: true },
  ] as const

/** Gives a simplified invoice's total at one rate its net amount and VAT. */
export const completeTotal = (total: InvoiceVatTotal, currency: string | null): InvoiceVatTotal =>
  sidesOf(currency).reduce(
    (row, { side, forints }) =>
      lacksVat(row, side) ? withVat(row, side, estimateVat(row, side, placesFor(row[side.gross], forints))) : row,
    total,
  )

/** Lines that are rounded one by one can miss their rate's total by a little. The largest line makes up for it. */
const shareVat = (lines: ReadonlyArray<InvoiceLine>, total: string | null, side: Side, forints: boolean) => {
  const open = lines.filter((line) => lacksVat(line, side))
  if (open.length === 0) return lines
  const places = placesFor(total, forints)
  const shares = new Map(open.map((line) => [line, estimateVat(line, side, places)]))
  if (total !== null) {
    const shared = BigDecimal.sumAll([...shares.values(), totalOf(lines.map((line) => line[side.vat]))])
    const rest = BigDecimal.subtract(decimal(total), shared)
    const [largest, share] = [...shares].reduce((a, b) =>
      BigDecimal.isGreaterThan(BigDecimal.abs(b[1]), BigDecimal.abs(a[1])) ? b : a,
    )
    const isRounding = BigDecimal.isLessThanOrEqualTo(
      BigDecimal.abs(rest),
      BigDecimal.make(BigInt(lines.length), places),
    )
    if (isRounding) shares.set(largest, BigDecimal.sum(share, rest))
  }
  return lines.map((line) => {
    const share = shares.get(line)
    return share === undefined ? line : { ...withVat(line, side, share), derived: true }
  })
}

/** Gives each line that states no VAT its share of the invoice's VAT at that rate. */
export const completeLines = (
  lines: ReadonlyArray<InvoiceLine>,
  totals: ReadonlyArray<InvoiceVatTotal>,
  currency: string | null,
): ReadonlyArray<InvoiceLine> => {
  const totalsByRate = Array.groupBy(totals, rateKey)
  return Object.entries(Array.groupBy(lines, rateKey))
    .flatMap(([key, atRate]) =>
      sidesOf(currency).reduce<ReadonlyArray<InvoiceLine>>(
        (rows, { side, forints }) =>
          shareVat(rows, sum((totalsByRate[key] ?? []).map((total) => total[side.vat])), side, forints),
        atRate,
      ),
    )
    .sort((a, b) => a.position - b.position)
}

/** For each rate at which the lines do not add up to the invoice's own summary: the summary less the lines. */
export const differences = (
  lines: ReadonlyArray<InvoiceLine>,
  totals: ReadonlyArray<InvoiceVatTotal>,
): ReadonlyArray<Taxed> => {
  const [linesByRate, totalsByRate] = [Array.groupBy(lines, rateKey), Array.groupBy(totals, rateKey)]
  return Object.entries({ ...linesByRate, ...totalsByRate }).flatMap(([key, [first]]) => {
    const gap = (field: "net" | "vat" | "netHuf" | "vatHuf") => {
      const of = (rows: ReadonlyArray<Taxed> = []) => totalOf(rows.map((row) => row[field]))
      return plainText(BigDecimal.subtract(of(totalsByRate[key]), of(linesByRate[key])))
    }
    const [net, vat, netHuf, vatHuf] = [gap("net"), gap("vat"), gap("netHuf"), gap("vatHuf")]
    if ([net, vat, netHuf, vatHuf].every((amount) => Number(amount) === 0)) return []
    const { vatRate, vatContent, vatCase, vatTreatment, vatReason } = first
    const amounts = { net, vat, netHuf, vatHuf, gross: sum([net, vat]), grossHuf: sum([netHuf, vatHuf]) }
    return [{ vatRate, vatContent, vatCase, vatTreatment, vatReason, ...amounts }]
  })
}
