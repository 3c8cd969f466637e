// A synthetic set of papers, and the invoices that NAV has for them. It depends on nothing but its size and its seed.
import { passesCheckDigit } from "../../src/jobs/office/companies/tax-number.ts"
import type { SimulatedInvoice } from "../../src/jobs/office/simulators/nav-invoices.ts"
import { paperLayouts, paperOf, type PaperOptions } from "../../src/jobs/office/simulators/paper.ts"
import { pdfOf, type PdfPage } from "../../src/jobs/office/simulators/pdf.ts"
import { type Random, randomFrom } from "../chaos/random.ts"
import { mailOf, photoOf, scanOf, tnefOf, zipOf } from "./forms.ts"

const party = (name: string, firstDigits: number) => ({
  name,
  taxNumber: Array.from({ length: 10 }, (_, last) => `${firstDigits}${last}`).find(passesCheckDigit) ?? "",
})

export const clients = [party("Árvíztűrő Kft.", 9_200_001), party("Tükörfúrógép Bt.", 9_213_572)].map((client) => ({
  ...client,
  login: `user${client.taxNumber}`,
  password: "password",
  signKey: "sign-key",
}))

/** The first three share their numbers. The fourth bills the same amount each time, so no total tells its invoices apart. */
const partners: ReadonlyArray<
  ReturnType<typeof party> & { number: (n: number) => string; buys?: boolean; fee?: string }
> = [
  { ...party("Őrségi Fűtés Kft.", 9_310_248), number: (n: number) => `2027/${n}` },
  { ...party("Kővári Nyomda Bt.", 9_386_420), number: (n: number) => `2027/${n}` },
  { ...party("Szőlő Pince Kft.", 9_357_913), number: (n: number) => `2027/${n}`, buys: true },
  { ...party("Hálózat Zrt.", 9_402_468), number: (n: number) => `E-HZ-2027-${n}`, fee: "18900" },
  { ...party("Üveg és Társa Kft.", 9_475_310), number: (n: number) => `UV${String(n).padStart(6, "0")}` },
  { ...party("Bérlő Iroda Kft.", 9_531_864), number: (n: number) => `SZ ${n}/2027` },
  { ...party("Kovács Éva ev.", 9_608_642), number: String },
]
const unknownPartner = party("Idegen Szállító Kft.", 9_724_680)

const pdf = async (page: PdfPage) => pdfOf(page)

const forms = {
  "text PDF": { extension: "pdf", make: pdf },
  scan: { extension: "pdf", make: async (page: PdfPage, random: Random) => scanOf(page, random) },
  photo: { extension: "jpg", make: async (page: PdfPage, random: Random) => photoOf(page, random) },
  ZIP: { extension: "zip", make: (page: PdfPage) => zipOf({ "március/számla.pdf": pdfOf(page) }) },
  "forwarded mail": {
    extension: "eml",
    make: async (page: PdfPage) => mailOf("eredeti.eml", mailOf("szamla.pdf", pdfOf(page)), "message/rfc822"),
  },
  "winmail.dat": { extension: "dat", make: async (page: PdfPage) => tnefOf("számla.pdf", pdfOf(page)) },
}
export type Form = keyof typeof forms

/** Of each twenty papers. The first six have one of each form. */
const formOrder: ReadonlyArray<Form> = [
  ...(["text PDF", "scan", "photo", "ZIP", "forwarded mail", "winmail.dat"] as const),
  ...(["text PDF", "text PDF", "text PDF", "text PDF", "ZIP", "text PDF", "text PDF", "text PDF", "text PDF"] as const),
  ...(["scan", "scan", "scan", "photo", "text PDF"] as const),
]

/** Papers that look like an invoice of NAV's, and are none. */
const decoys: ReadonlyArray<(like: SimulatedInvoice) => readonly [SimulatedInvoice, PaperOptions]> = [
  (like) => [{ ...like, number: `${like.number}99` }, {}],
  (like) => [{ ...like, supplier: unknownPartner, customer: clientOf(like) }, {}],
  (like) => [like, { heading: "Fizetési felszólítás" }],
  (like) => [
    { ...like, number: "STORNO-7" },
    { heading: "Sztornó számla", remark: `Eredeti számla sorszáma: ${like.number}` },
  ],
]

export const clientOf = ({ supplier, customer }: SimulatedInvoice) =>
  clients.some(({ taxNumber }) => taxNumber === supplier.taxNumber) ? supplier : customer

export interface Paper {
  readonly name: string
  readonly form: Form
  readonly content: Uint8Array
  /** Null where it comes with none, and has to be routed. */
  readonly company: string | null
  /** Undefined for a decoy. */
  readonly invoice: SimulatedInvoice | undefined
}

const fonts = ["Helvetica", "Times", "Courier"] as const

/** The invoices, and what is printed on each paper. */
export function planSet(size: number, seed: string) {
  const random = randomFrom(seed)
  const pick = <Item>(items: ReadonlyArray<Item>) => items[random.between(0, items.length - 1)]!
  // Every partner has an unbroken run of numbers, so each paper has neighbours that differ by a digit.
  const perPartner = Math.max(12, Math.ceil((1.25 * size) / partners.length))
  const invoices = partners.flatMap(({ number, buys, fee, ...partner }) =>
    Array.from({ length: perPartner }, (_, index): SimulatedInvoice => {
      const client = random.chance(0.8) ? clients[0]! : clients[1]!
      const [supplier, customer] = buys ? [client, partner] : [{ ...partner, bankAccount: "11773016-11111018" }, client]
      const lines = ["Karbantartás", "Anyagköltség", "Kiszállás"].slice(0, fee ? 1 : random.between(1, 3))
      return {
        number: number(index + 1),
        supplier,
        customer,
        lines: lines.map((description) => ({
          description,
          quantity: fee ? "1" : String(random.between(1, 12)),
          unitPrice: fee ?? String(100 * random.between(5, 900)),
        })),
      }
    }),
  )

  const papers = random
    .shuffle(invoices)
    .slice(0, size)
    .map((invoice, index) => {
      const decoy = index % 7 === 6 ? decoys[Math.floor(index / 7) % decoys.length] : undefined
      const [printed, options] = decoy?.(invoice) ?? [invoice, {}]
      return {
        page: { texts: paperOf(printed, { ...options, layout: pick(paperLayouts) }), font: pick(fonts) },
        company: random.chance(0.3) ? null : clientOf(invoice).taxNumber,
        invoice: decoy ? undefined : invoice,
      }
    })
  return { invoices: random.shuffle(invoices), papers }
}

export async function makeSet(size: number, seed: string) {
  const { invoices, papers: planned } = planSet(size, seed)
  const random = randomFrom(`${seed}/forms`)
  const papers: Array<Paper> = []
  for (const [index, { page, ...paper }] of planned.entries()) {
    const form = formOrder[index % formOrder.length]!
    const { extension, make } = forms[form]
    papers.push({ ...paper, form, name: `paper-${index}.${extension}`, content: await make(page, random) })
  }
  return { invoices, papers }
}
