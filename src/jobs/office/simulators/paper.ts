import type { SimulatedInvoice, SimulatedPartner } from "./nav-invoices.ts"
import type { PdfText } from "./pdf.ts"

export const paperLayouts = ["columns", "letter", "receipt", "english"] as const

export interface PaperOptions {
  readonly layout?: (typeof paperLayouts)[number]
  /** In place of "Számla". */
  readonly heading?: string | undefined
  /** A last line. */
  readonly remark?: string | undefined
  readonly date?: string
}

const wording = {
  hu: ["Számla", "Számla sorszáma", "Eladó", "Vevő", "Adószám", "Kelt", "Nettó", "Áfa", "Fizetendő"],
  en: ["Invoice", "Invoice no.", "Seller", "Buyer", "VAT number", "Date", "Net", "VAT", "Total due"],
} as const

const column = (x: number, y: number, step: number, size: number, lines: ReadonlyArray<string>): Array<PdfText> =>
  lines.map((text, row) => ({ x, y: y + row * step, size, text }))

/** The printed form of a made-up invoice at 27% VAT. */
export const paperOf = (invoice: SimulatedInvoice, options: PaperOptions = {}): ReadonlyArray<PdfText> => {
  const { layout = "columns", remark = "", date = "2026.03.02." } = options
  const isEnglish = layout === "english"
  const [title, numberLabel, seller, buyer, taxLabel, dateLabel, netLabel, vatLabel, dueLabel] =
    wording[isEnglish ? "en" : "hu"]
  const separator = { columns: " ", letter: ".", receipt: "", english: "," }[layout]
  const money = (amount: number) =>
    `${String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, separator)} ${isEnglish ? "HUF" : "Ft"}`
  const party = (role: string, { name, taxNumber, bankAccount }: SimulatedPartner) => [
    `${role}: ${name}`,
    "1111 Budapest, Példa utca 12.",
    `${taxLabel}: ${isEnglish ? `HU${taxNumber}` : `${taxNumber}-2-41`}`,
    ...(bankAccount ? [`Bank: ${bankAccount}`] : []),
  ]

  const items = (invoice.lines ?? [{ description: "Szolgáltatás", unitPrice: "10000" }]).map(
    ({ description, quantity = "1", unitPrice }) => ({
      description,
      quantity,
      net: Number(quantity) * Number(unitPrice),
    }),
  )
  const net = items.reduce((sum, item) => sum + item.net, 0)
  const heading = options.heading ?? title
  const head = [`${numberLabel}: ${invoice.number}`, `${dateLabel}: ${date}`]
  const totals = [
    `${netLabel}: ${money(net)}`,
    `${vatLabel} 27%: ${money(net * 0.27)}`,
    `${dueLabel}: ${money(Math.trunc((net * 127) / 100))}`,
  ]
  const [from, to] = [party(seller, invoice.supplier), party(buyer, invoice.customer)]
  const table = (y: number) =>
    items.flatMap((item, row) => [
      { x: 50, y: y + row * 18, text: item.description },
      { x: 300, y: y + row * 18, text: `${item.quantity} db` },
      { x: 370, y: y + row * 18, text: "27%" },
      { x: 450, y: y + row * 18, text: money(item.net) },
    ])
  const last = { x: 50, y: 560, text: remark }

  if (layout === "receipt") {
    const sold = items.map((item) => `${item.quantity} x ${item.description} ${money(item.net)}`)
    return column(150, 70, 16, 10, [
      ...from,
      "",
      heading.toUpperCase(),
      ...head,
      "",
      ...to,
      "",
      ...sold,
      "",
      ...totals,
      remark,
    ])
  }
  if (layout === "letter") {
    return [
      ...column(50, 50, 13, 9, from),
      ...column(330, 130, 15, 11, to),
      { x: 50, y: 240, size: 16, bold: true, text: heading },
      // The labels are a row above their values.
      ...column(50, 275, 15, 10, [numberLabel, invoice.number]),
      ...column(250, 275, 15, 10, [dateLabel, date]),
      ...table(340),
      ...column(370, 440, 16, 11, totals),
      last,
    ]
  }
  return [
    { x: 50, y: 70, size: 22, bold: true, text: heading },
    ...column(330, 60, 16, 10, head),
    ...column(50, 140, 15, 10, from),
    ...column(330, 140, 15, 10, to),
    ...table(260),
    ...column(370, 360, 18, 11, totals),
    last,
  ]
}
