import type { Activity, OpenFailure, Text } from "../../../index.ts"
import { languageOf } from "../shared/words.ts"

/** One company's week. */
export interface DigestSection {
  readonly tenant: string | null
  /** Null for the jobs that belong to no company. */
  readonly company: string | null
  readonly activity: ReadonlyArray<Activity>
  readonly failures: ReadonlyArray<OpenFailure>
}

const wording = {
  en: {
    subject: "Weekly digest",
    system: "System",
    counts: ({ succeeded, failed, found }: Activity) =>
      `${found} found; runs: ${succeeded} succeeded, ${failed} failed`,
    open: "Open failures",
    times: (count: number) => (count === 1 ? "" : ` (${count} times)`),
    types: new Map([
      ["nav_invoice_sync", "New invoices at NAV"],
      ["nav_invoice_data", "Invoice downloads"],
      ["taxaccount", "Changes in the tax account"],
      ["missingtaxreturn", "New missing returns"],
      ["nav_tax_debt", "Changes in tax debt"],
      ["email_task", "Documents from mail"],
      ["doc_text", "Reading PDFs"],
    ]),
  },
  hu: {
    subject: "Heti összesítő",
    system: "Rendszer",
    counts: ({ succeeded, failed, found }: Activity) =>
      `${found} találat; futások: ${succeeded} sikeres, ${failed} hibás`,
    open: "Megoldatlan hibák",
    times: (count: number) => (count === 1 ? "" : ` (${count} alkalommal)`),
    types: new Map([
      ["nav_invoice_sync", "Új számlák a NAV-nál"],
      ["nav_invoice_data", "Számlaletöltések"],
      ["taxaccount", "Az adószámla változásai"],
      ["missingtaxreturn", "Új hiányzó bevallások"],
      ["nav_tax_debt", "A köztartozás változásai"],
      ["email_task", "Levélben érkezett dokumentumok"],
      ["doc_text", "PDF-ek beolvasása"],
    ]),
  },
}

/** The digest as plain text, in Hungarian for a Hungarian locale and otherwise in English. */
export const digestMail = (locale: string, period: string, sections: ReadonlyArray<DigestSection>) => {
  const language = languageOf(locale)
  const words = wording[language]
  const pick = (text: Text | null | undefined) => (typeof text === "string" ? text : text?.[language])
  const label = ({ type, title }: Activity | OpenFailure) => words.types.get(type) ?? pick(title) ?? type
  const render = ({ company, activity, failures }: DigestSection) => [
    company ?? words.system,
    ...activity.map((row) => `  ${label(row)}: ${words.counts(row)}`),
    ...(failures.length > 0 ? [`  ${words.open}:`] : []),
    ...failures.map((row) => `    ${label(row)}: ${pick(row.localized) ?? row.message}${words.times(row.count)}`),
  ]
  const subject = `${words.subject}, ${period}`
  return { subject, text: [subject, ...sections.map((section) => render(section).join("\n"))].join("\n\n") }
}
