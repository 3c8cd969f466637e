import { Effect } from "effect"
import { type Invariant, Job, Notifications, Reports, Switches } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { officeSql } from "../shared/sql.ts"
import { Vault } from "../shared/vault.ts"

/** Checks the engine's and the office's invariants, and reports what is off. It repairs nothing. */
export const IntegrityCheck = Job.make("integrity_check", {
  title: { en: "Integrity check", hu: "Adatok épségének ellenőrzése" },
  errors: { SqlError: "transient" },
  expiry: "replace",
  concurrency: 1,
  notify: { found: false },
})

const invariants = (everyDocument: boolean): ReadonlyArray<Invariant & { readonly switch?: string }> => [
  {
    check: "invoice_content",
    message: "Downloaded invoices lack their XML or some of their lines. Restore them from a backup.",
    query: `select id from office.invoice i
      where downloaded_at is not null and (not exists (select from office.invoice_xml where invoice_id = i.id)
        or line_count <> (select count(*) from office.invoice_line where invoice_id = i.id))`,
  },
  {
    check: "invoice_download",
    message: "Invoices could not be downloaded, and are no longer tried. See why with `invoices show`.",
    query: `select id from office.invoice where downloaded_at is null and recover_at is null`,
  },
  {
    check: "invoice_sync",
    switch: "nav_sync",
    message: "The invoices of companies are more than two days behind. See why with `status`.",
    query: `select id from office.company c
      where active and digest and nav_credentials is not null
        and greatest(imported_at, (select min(synced_to) from office.nav_cursor where company_id = c.id))
          < cronqueue.now() - interval '2 days' - interval_minutes * interval '1 minute'`,
  },
  {
    check: "document_content",
    message: "Documents no longer match their checksums. Restore them from a backup.",
    // Hashing reads every byte, so the daily run takes a different seventh of the archive on each day of the week.
    query: `select id from office.document
      where case when ${everyDocument} or id % 7 = extract(dow from cronqueue.now())
        then encode(sha256(content), 'hex') <> sha256 else octet_length(content) <> bytes end`,
  },
  {
    check: "document_text",
    message: "Documents have waited more than a day for their text. Run `documents backfill`.",
    query: `select id from office.document
      where text_state = 'pending' and stored_at < cronqueue.now() - interval '1 day'`,
  },
  {
    check: "rates",
    switch: "rates",
    message: "The newest exchange rate is more than a week old. Run `rates sync`.",
    query: `select to_char(max(day), 'YYYY-MM-DD') from office.exchange_rate having max(day) < cronqueue.now()::date - 7`,
  },
]

const unreadableCredentials = Effect.gen(function* () {
  const [sql, vault] = [yield* officeSql, yield* Vault]
  const stored = yield* sql<{ owner: string; sealed: string }>`
    select 'company ' || id as owner, nav_credentials as sealed from office.company where nav_credentials is not null
    union all select 'mail account ' || name, credentials from office.mail_account where credentials is not null
    union all select 'NAV M2M user ' || name, credentials from office.tax_user`
  const lost = yield* Effect.filter(stored, ({ sealed }) => Effect.isFailure(vault.open(sealed)))
  const message = "Credentials cannot be decrypted. Restore CRONQUEUE_ENCRYPTION_KEY, or enter them again."
  const examples = lost.slice(0, 5).map(({ owner }) => owner)
  return lost.length === 0 ? [] : [{ check: "credentials", message, count: lost.length, examples }]
})

const findProblems = Effect.fnUntraced(function* (everyDocument: boolean) {
  const inForce = yield* Effect.filter(invariants(everyDocument), (rule) =>
    rule.switch ? Switches.isOn(rule.switch) : Effect.succeed(true),
  )
  return [...(yield* Reports.integrity(inForce)), ...(yield* unreadableCredentials)]
})

/** For the checks that an office can act on. The engine's own are for whoever runs the server. */
const hungarianFindings = new Map([
  ["invoice_content", "Letöltött számlák adatai hiányoznak; állítsa vissza őket mentésből"],
  ["invoice_download", "Vannak számlák, amelyeket nem sikerült letölteni, és már nem próbálkozunk velük"],
  ["invoice_sync", "Vannak cégek, amelyek számlái két napnál régebben nem frissültek"],
  ["document_content", "Sérült dokumentumok vannak; állítsa vissza őket mentésből"],
  ["document_text", "Vannak dokumentumok, amelyek egy napnál régebben várnak beolvasásra"],
  ["rates", "A legújabb árfolyam egy hétnél régebbi"],
  ["credentials", "Vannak belépési adatok, amelyek nem fejthetők vissza; adja meg őket újra"],
])

const inHungarian = ({ check, count }: { readonly check: string; readonly count: number }) =>
  `${hungarianFindings.get(check) ?? "Ellentmondás van a tárolt adatokban; a részletek a feladat naplójában vannak"} (${count} tétel).`

const topic = "integrity"

export const IntegrityCheckLive = IntegrityCheck.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const findings = yield* findProblems(run.trigger !== "schedule")
    const lines = findings.map(({ message, count, examples }) => `${message} (${count}: ${examples.join(", ")})`)
    const checks = findings.map(({ check }) => check).join(", ")
    for (const line of lines) run.log(line, "warn")
    run.report({
      found: findings.length,
      summary:
        findings.length === 0
          ? { en: "All is in order.", hu: "Minden rendben." }
          : { en: `Off: ${checks}.`, hu: `Eltérést találó ellenőrzések: ${findings.length}.` },
    })
    yield* findings.length === 0
      ? Notifications.resolve(topic)
      : Notifications.send({
          kind: "integrity",
          level: "error",
          administrators: true,
          title: { en: "The integrity check found problems", hu: "Az integritás-ellenőrzés hibát talált" },
          message: { en: lines.join("\n"), hu: findings.map(inHungarian).join("\n") },
          once: { topic, cause: checks },
        })
    return { findings }
  }),
  { fallback: true },
)

export const integritySchedule: GlobalSchedule = { job: IntegrityCheck, timing: { cron: "15 4 * * *" } }
