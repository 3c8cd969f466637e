import { Config, Effect } from "effect"
import { Engine, Job, Outbox, type Recipient, Recipients } from "../../../index.ts"
import { dayOf } from "../companies/cells.ts"
import { hasSmtp } from "../mail/outgoing.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { languageOf } from "../shared/words.ts"
import type { TodaySection } from "./api.ts"
import { todayText } from "./text.ts"
import { readToday } from "./today.ts"

/** Mails each user what Today shows of her companies. Where it shows nothing, she gets no mail. */
export const MorningMail = Job.make("morning_mail", {
  title: { en: "Morning mail", hu: "Reggeli levél" },
  errors: { LookupFailed: "transient", SqlError: "transient" },
  expiry: "replace",
  notify: { found: false },
})

/** Each reader's companies. What belongs to no company is the administrators' concern. */
const readersOf = Effect.fnUntraced(function* (companies: Iterable<string | null>) {
  const readers = new Map<string, { readonly reader: Recipient; readonly companies: Set<string | null> }>()
  for (const company of companies) {
    for (const reader of yield* company === null ? Recipients.administrators : Recipients.responsibleFor(company)) {
      readers.set(reader.id, { reader, companies: (readers.get(reader.id)?.companies ?? new Set()).add(company) })
    }
  }
  return [...readers.values()]
})

const mailOf = (sections: ReadonlyArray<TodaySection>, locale: string, day: string) => {
  const language = languageOf(locale)
  const total = sections.reduce((sum, section) => sum + section.total, 0)
  const subject = {
    en: `Today, ${day}: ${total} ${total === 1 ? "thing needs" : "things need"} you`,
    hu: `Mai teendők, ${day}: ${total} tétel`,
  }[language]
  return { subject, text: todayText(sections, language) }
}

/** Where people reach the dashboard, with no closing slash. Empty where that is not known. */
const dashboardAddress = Config.String("CRONQUEUE_PUBLIC_URL").pipe(
  Config.withDefault(""),
  Config.map((url) => url.trim().replace(/\/+$/, "")),
  Effect.orDie,
)

export const MorningMailLive = MorningMail.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const today = yield* readToday
    const day = dayOf(yield* Engine.now)
    const dashboard = yield* dashboardAddress
    const mails = (yield* readersOf(today.concerned)).flatMap(({ reader: { email, locale }, companies }) => {
      if (!email) return []
      const sections = today.sectionsFor((company) => companies.has(company))
      const { subject, text } = mailOf(sections, locale, day)
      const tenants = [...companies].filter((company) => company !== null)
      return [{ to: [email], subject, text: dashboard === "" ? text : `${text}\n\n${dashboard}/#/today`, tenants }]
    })
    const found = mails.length
    run.report({ found, summary: { en: `Mails queued: ${found}.`, hu: `Elkészült levelek: ${found}.` } })
    return yield* run.commit(Effect.forEach(mails, (mail) => Outbox.add(mail), { discard: true }))
  }),
  { fallback: true },
)

/** After the morning's tax queries, and before the office opens. */
export const morningMailSchedule: GlobalSchedule = { job: MorningMail, timing: { cron: "0 7 * * *" }, isSetUp: hasSmtp }
