import { Effect, Layer } from "effect"
import { FetchHttpClient } from "effect/http"
import { SqlClient } from "effect/sql/SqlClient"
import { Pack } from "../../http.ts"
import { Migrations } from "../../index.ts"
import { documentsApi } from "./documents/handlers.ts"
import { officeEraser } from "./erasure.ts"
import { handOverApi } from "./hand-over/handlers.ts"
import { handOverLayer } from "./hand-over/prepared.ts"
import { digestSchedule, TaskDigestLive } from "./mail/digest.ts"
import { emailTaskLayer } from "./mail/email-task.ts"
import { mailApi } from "./mail/handlers.ts"
import { Imap } from "./mail/imap.ts"
import { OAuth } from "./mail/oauth.ts"
import { outgoingLayer, outgoingSchedules } from "./mail/outgoing.ts"
import { Smtp } from "./mail/smtp.ts"
import { catchUpLayer } from "./matching/catch-up.ts"
import { DocMatchLive } from "./matching/doc-match.ts"
import { migrations } from "./migrations.ts"
import { navApis, navJobs, navServices } from "./nav/index.ts"
import { ratesApi } from "./rates/handlers.ts"
import { ratesLayer, ratesSchedules } from "./rates/jobs.ts"
import { MnbClient } from "./rates/mnb-client.ts"
import { readingLayer } from "./reading/layer.ts"
import { PdfText } from "./reading/pdf-text.ts"
import { globalSource } from "./shared/global-schedule.ts"
import { keyCheck } from "./shared/key-check.ts"
import { Vault } from "./shared/vault.ts"
import { taxApi } from "./tax/handlers.ts"
import { taxDebtSchedule, taxLayer } from "./tax/jobs.ts"
import { M2mClient } from "./tax/m2m-client.ts"
import { todayApi } from "./today/handlers.ts"
import { MorningMailLive, morningMailSchedule } from "./today/morning-mail.ts"
import { hostSchedules, hostSlotsLayer } from "./upkeep/host-slots.ts"
import { IntegrityCheckLive, integritySchedule } from "./upkeep/integrity.ts"
import { SubscriptionLifecycleLive, subscriptionSchedule } from "./upkeep/subscriptions.ts"
import { uploadLinksApi } from "./upload-links/handlers.ts"

/** The real outside services and the vault, set up by environment variables. */
export const officeServices = Layer.mergeAll(
  navServices,
  M2mClient.layer,
  MnbClient.layer,
  Imap.layer,
  Smtp.layer,
  OAuth.layer,
  PdfText.layer,
  Vault.layer,
).pipe(Layer.provide(FetchHttpClient.layer))

/** Everything but the invoice jobs and the steps that run each minute. */
export const otherJobs = Layer.mergeAll(
  taxLayer,
  ratesLayer,
  emailTaskLayer,
  outgoingLayer,
  TaskDigestLive,
  MorningMailLive,
  readingLayer,
  DocMatchLive,
  handOverLayer,
  IntegrityCheckLive,
  SubscriptionLifecycleLive,
  hostSlotsLayer,
  keyCheck,
  officeEraser,
  globalSource([
    taxDebtSchedule,
    ...ratesSchedules,
    ...outgoingSchedules,
    digestSchedule,
    morningMailSchedule,
    integritySchedule,
    subscriptionSchedule,
    ...hostSchedules,
  ]),
)

/** The office's tables, handlers, sources and status sections. It needs `officeServices`, or your own in their place. */
export const officeJobs = Layer.provide(Layer.mergeAll(navJobs, catchUpLayer, otherJobs), Migrations.layer(migrations))

const isSetUp = SqlClient.use((sql) =>
  Effect.map(
    sql`select 1 where exists (select from office.company) or exists (select from office.mail_account)`,
    (rows) => rows.length > 0,
  ),
)

/** The back office: NAV invoices, tax results, exchange rates, mail and documents. */
export const officePack = Pack.make({
  name: "office",
  migrations,
  isSetUp,
  api: [...navApis, todayApi, taxApi, ratesApi, mailApi, documentsApi, uploadLinksApi, handOverApi],
  layer: Layer.provideMerge(officeJobs, officeServices),
})
