import { ConfigProvider, Effect, Layer } from "effect"
import { SqlClient } from "effect/sql"
import { ApiClient, Http } from "../../../../src/http.ts"
import { Migrations, Notifications, Schedules } from "../../../../src/index.ts"
import {
  CompaniesApi,
  DocumentsApi,
  InvoicesApi,
  LabelsApi,
  MailApi,
  officePack,
  officeServices,
  RatesApi,
  TaxApi,
  TodayApi,
} from "../../../../src/jobs/office/index.ts"
import { importCompanies } from "../../../../src/jobs/office/companies/import.ts"
import { otherJobs } from "../../../../src/jobs/office/pack.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { anyDatabase } from "../../../support/databases.ts"

/** A Monday, 04:30 in Budapest. It lies in the past, because IMAP servers search by their own clock. */
export const start = new Date("2026-01-12T03:30:00Z")

export const [alfa, beta] = ["12892312", "10773381"]

interface Options<R> {
  readonly database?: typeof anyDatabase
  readonly variables?: Readonly<Record<string, string>>
  readonly host?: Layer.Layer<never, never, R>
}

/** The pack on a test engine, less the invoice jobs, whose step each minute would make simulated days slow. */
export const backOffice = <R = never>({ database = anyDatabase, variables, host }: Options<R> = {}) => {
  const settings = ConfigProvider.fromUnknown({
    CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
    NAV_BASE_URL: "http://127.0.0.1:1",
    NAV_M2M_BASE_URL: "http://127.0.0.1:1",
    MNB_URL: "http://127.0.0.1:1",
    ...variables,
  })
  const jobs = otherJobs.pipe(
    Layer.provide(Migrations.layer(officePack.migrations)),
    Layer.provideMerge(officeServices),
  )
  const app = Layer.merge(Layer.provide(jobs, ConfigProvider.layer(settings)), host ?? Layer.empty)
  return Layer.provideMerge(Http.inProcess({ packs: [officePack] }), TestEngine.layer(app, { database, start }))
}

/** Two companies with NAV credentials, whose invoice sync is off. */
export const addCompanies = importCompanies(
  [
    "name,tax_number,nav_login,nav_password,nav_sign_key,digest",
    `Alfa Kft.,${alfa},alfalogin,secret,sign-key,no`,
    `Béta Zrt.,${beta},betalogin,secret,sign-key,no`,
  ].join("\n"),
)

export const api = {
  companies: ApiClient.for(CompaniesApi),
  documents: ApiClient.for(DocumentsApi),
  invoices: ApiClient.for(InvoicesApi),
  labels: ApiClient.for(LabelsApi),
  mail: ApiClient.for(MailApi),
  rates: ApiClient.for(RatesApi),
  tax: ApiClient.for(TaxApi),
  today: ApiClient.for(TodayApi),
}

export const query = (text: string) => SqlClient.SqlClient.use((sql) => sql.unsafe(text))

/** The English messages in a user's inbox or, without a user, all of them. Oldest first. */
export const told = (user?: string) =>
  Effect.map(Notifications.list({ user }), (all) => all.map(({ message }) => message["en"]).toReversed())

export const scheduledTypes = Effect.map(Schedules.list({}), (all) =>
  all
    .filter(({ state }) => state !== "retired")
    .map(({ type }) => type)
    .toSorted(),
)
