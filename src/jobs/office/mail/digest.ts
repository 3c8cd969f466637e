import { Effect } from "effect"
import { Engine, Job, Outbox, type Recipient, Recipients, Reports } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { officeSql } from "../shared/sql.ts"
import { digestMail, type DigestSection } from "./digest-text.ts"
import { hasSmtp } from "./outgoing.ts"

/** Mails each user the week's results and the open failures of their companies. */
export const TaskDigest = Job.make("taskdigest", {
  title: { en: "Weekly digest", hu: "Heti összesítő" },
  errors: { LookupFailed: "transient", SqlError: "transient" },
  expiry: "replace",
  notify: { found: false },
})

const weekMs = 7 * 86_400_000

const day = (time: Date) => time.toISOString().slice(0, 10)

/** Each reader's sections. Jobs without a tenant are the administrators' concern. */
const gather = Effect.fnUntraced(function* (period: { readonly from: Date; readonly to: Date }) {
  const sql = yield* officeSql
  const companies = yield* sql<{ id: string; name: string }>`select id, name from office.company`
  const names = new Map(companies.map(({ id, name }) => [id, name]))
  const activity = yield* Reports.activity(period)
  const failures = yield* Reports.openFailures
  const readers = new Map<string, { readonly reader: Recipient; readonly sections: Array<DigestSection> }>()

  for (const tenant of new Set([...activity, ...failures].map((row) => row.tenant))) {
    const section = {
      tenant,
      company: tenant === null ? null : (names.get(tenant) ?? tenant),
      activity: activity.filter((row) => row.tenant === tenant),
      failures: failures.filter((row) => row.tenant === tenant),
    }
    for (const reader of yield* tenant === null ? Recipients.administrators : Recipients.ofTenant(tenant)) {
      readers.set(reader.id, { reader, sections: [...(readers.get(reader.id)?.sections ?? []), section] })
    }
  }
  return [...readers.values()]
})

export const TaskDigestLive = TaskDigest.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const to = run.window?.to ?? (yield* Engine.now)
    // A week that was missed is covered too, but a manual run always looks back a whole week.
    const from = new Date(Math.min(run.window?.from?.getTime() ?? Infinity, to.getTime() - weekMs))
    const mails = (yield* gather({ from, to })).flatMap(({ reader: { email, locale }, sections }) =>
      email
        ? [
            {
              to: [email],
              tenants: sections.flatMap(({ tenant }) => tenant ?? []),
              ...digestMail(locale ?? "en", `${day(from)} – ${day(to)}`, sections),
            },
          ]
        : [],
    )
    const found = mails.length
    run.report({ found, summary: { en: `Digests queued: ${found}.`, hu: `Elkészült összesítők: ${found}.` } })
    return yield* run.commit(Effect.forEach(mails, (mail) => Outbox.add(mail), { discard: true }))
  }),
  { fallback: true },
)

export const digestSchedule: GlobalSchedule = { job: TaskDigest, timing: { cron: "30 5 * * 1" }, isSetUp: hasSmtp }
