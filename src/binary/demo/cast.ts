import { Effect, Random } from "effect"
import type { NavSimulator } from "../../jobs/office/simulators/nav.ts"
import type { SimulatedInvoice } from "../../jobs/office/simulators/nav-invoices.ts"

const client = (name: string, taxNumber: string, group: string, interval: number) => ({
  name,
  taxNumber,
  login: `demo${taxNumber}`,
  password: "demo-password",
  signKey: "demo-sign-key",
  group,
  interval,
})

/** Made-up companies, whose tax numbers have a right check digit. Short intervals make a few look like many. */
export const clients = [
  client("Aranykalász Pékség Kft.", "90000009", "retail", 2),
  client("Balatoni Vitorla Bt.", "90000016", "services", 3),
  client("Csillagszóró Nyomda Kft.", "90000023", "industry", 4),
  client("Dióhéj Webáruház Kft.", "90000030", "retail", 1),
  client("Ezüstfenyő Asztalos Bt.", "90000047", "industry", 5),
  client("Fürge Futár Kft.", "90000054", "services", 3),
  client("Gesztenye Kávézó Bt.", "90000061", "retail", 10),
  client("Hétpróbás Mérnökiroda Zrt.", "90000078", "services", 15),
] as const

export const clientsCsv = [
  "name,tax_number,nav_login,nav_password,nav_sign_key,group,interval",
  ...clients.map((row) => Object.values(row).join()),
].join("\n")

const partners = [
  { name: "Minta Energia Zrt.", taxNumber: "91000002", sells: ["Áramdíj", "Rendszerhasználati díj"] },
  { name: "Példa Irodaszer Kft.", taxNumber: "91000019", sells: ["Másolópapír", "Festékpatron", "Iratrendező"] },
  { name: "Próba Távközlés Nyrt.", taxNumber: "91000026", sells: ["Internet havidíj", "Mobil előfizetés"] },
  { name: "Teszt Logisztika Kft.", taxNumber: "91000033", sells: ["Fuvardíj", "Raktározás", "Csomagolás"] },
] as const

/** An invoice between a client and one of the partners, in either direction. */
export const someInvoice = Effect.gen(function* () {
  const own = yield* Random.choice(clients)
  const partner = yield* Random.choice(partners)
  const lines = yield* Effect.forEach(partner.sells.slice(0, yield* Random.nextIntBetween(1, 3)), (description) =>
    Effect.map(Effect.all([Random.nextIntBetween(1, 12), Random.nextIntBetween(5, 900)]), ([quantity, price]) => ({
      description,
      quantity: String(quantity),
      unitPrice: String(price * 50),
    })),
  )
  const [supplier, customer] = (yield* Random.next) < 0.6 ? [partner, own] : [own, partner]
  const invoice: SimulatedInvoice = {
    number: `${supplier.name.slice(0, 3).toUpperCase()}-${yield* Random.nextIntBetween(10_000_000, 99_999_999)}`,
    supplier: { ...supplier, bankAccount: "99900016-10000001" },
    customer,
    lines,
  }
  return invoice
})

/** Reports invoices at random times between two instants. */
export const reportBetween = (nav: NavSimulator, count: number, from: number, to: number) =>
  Effect.replicateEffect(
    Effect.map(Effect.all([someInvoice, Random.nextIntBetween(from, to)]), ([invoice, at]) =>
      nav.report(invoice, { at: new Date(at) }),
    ),
    count,
    { discard: true },
  )
