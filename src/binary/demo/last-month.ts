import type { NavSimulator } from "../../jobs/office/simulators/nav.ts"
import { clients } from "./cast.ts"

const wholesaler = { name: "Kóstoló Nagyker Kft.", taxNumber: "91000040" }
const buyer = { name: "Mintabolt Bt.", taxNumber: "91000057" }

/** A day of the month that is `months` away from that of `at`. Day 0 is the last of the month before it. */
export const dayInMonth = (at: Date, months: number, date: number) =>
  new Date(Date.UTC(at.getUTCFullYear(), at.getUTCMonth() + months, date)).toISOString().slice(0, 10)

/** Gives each client a last month for its VAT page: several rates, a discount, a modification and a flag. */
export const reportLastMonth = (nav: NavSimulator, at: Date) => {
  const day = (date: number) => dayInMonth(at, -1, date)
  for (const [index, client] of clients.entries()) {
    const received = { supplier: wholesaler, customer: client }
    const number = `KN-${index + 1}00`
    const quantity = String(20 + 5 * index)
    const goods = [
      { description: "Kávé", quantity, unitPrice: "6400", discount: "12000" },
      { description: "Tej", quantity, unitPrice: "380", vatRate: "0.05" },
      { description: "Vaj", quantity, unitPrice: "900", vatRate: "0.18" },
    ]
    const returned = [{ description: "Kávé, visszáru", quantity: "-2", unitPrice: "6400" }]
    const rent = [{ description: "Raktárbérlet", unitPrice: "90000", vatRate: "AAM" }]
    const sold = [{ description: "Havi megrendelés", quantity, unitPrice: "18500" }]
    const invoices = [
      { ...received, number, deliveryDate: day(12), lines: goods },
      { ...received, number: `${number}/M`, deliveryDate: day(19), lines: returned, modifies: { number, index: 1 } },
      { ...received, number: `KN-${index + 1}01`, deliveryDate: day(25), lines: rent, cashAccounting: true },
      { supplier: client, customer: buyer, number: "HAVI-1", deliveryDate: day(28), lines: sold },
    ]
    for (const invoice of invoices) nav.report(invoice, { at })
  }
}
