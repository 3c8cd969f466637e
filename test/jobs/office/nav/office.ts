import { Effect, Layer, Redacted } from "effect"
import type { SqlClient } from "effect/sql"
import { Migrations, Recipients } from "../../../../src/index.ts"
import { navJobs } from "../../../../src/jobs/office/nav/index.ts"
import { NavClient, type NavOptions, NavSettings, NavSimulator, Vault } from "../../../../src/jobs/office/index.ts"
import { importCompanies } from "../../../../src/jobs/office/companies/import.ts"
import { migrations } from "../../../../src/jobs/office/migrations.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { anyDatabase } from "../../../support/databases.ts"

/** 09:05 on a Monday in Budapest. */
export const start = new Date("2026-03-02T08:05:00Z")
export const minutesIn = (minutes: number) => new Date(start.getTime() + minutes * 60_000)
export const daysAgo = (days: number) => minutesIn(-days * 1440)

export const company = (index: number) => ({
  name: `Ügyfél ${index} Kft.`,
  taxNumber: String(10_000_000 + index),
  login: `technical${index}`,
  password: `password-${index}`,
  signKey: `sign-key-${index}`,
})
export const stranger = { name: "Beszállító Zrt.", taxNumber: "99999999" }

type Row = ReturnType<typeof company> &
  Partial<Record<"digest" | "interval" | "sync_from" | "active" | "group" | "id", string>>

export const csvOf = (rows: ReadonlyArray<Row>) =>
  [
    "name;tax_number;nav_login;nav_password;nav_sign_key;digest;interval;sync_from;active;group;id",
    ...rows.map((row) =>
      [
        row.name,
        row.taxNumber,
        row.login,
        row.password,
        row.signKey,
        row.digest,
        row.interval,
        row.sync_from,
        row.active,
        row.group,
        row.id,
      ].join(";"),
    ),
  ].join("\n")

/** Registers companies with NAV, imports them, and gives each a user named `user-<tax number>`. */
export const enrol = Effect.fnUntraced(function* (nav: NavSimulator, ...rows: ReadonlyArray<Row>) {
  for (const row of rows) {
    nav.addTaxpayer(row)
    yield* Recipients.save({ id: `user-${row.taxNumber}`, tenants: [row.taxNumber] })
  }
  return yield* importCompanies(csvOf(rows))
})

export interface OfficeOptions extends Partial<NavOptions> {
  readonly database?: Layer.Layer<SqlClient.SqlClient, unknown>
  readonly manual?: boolean
  readonly host?: Layer.Layer<never, unknown, Layer.Services<typeof navJobs>>
  /** Stands between the jobs and the real client. */
  readonly client?: (real: NavClient["Service"]) => NavClient["Service"]
}

const engineFor = (
  nav: NavSimulator,
  { database, manual, host, client = (real) => real, ...settings }: OfficeOptions,
) =>
  TestEngine.layer(
    Layer.merge(navJobs, host ?? Layer.empty).pipe(
      Layer.provideMerge(Layer.provide(Layer.effect(NavClient, NavClient.useSync(client)), NavClient.layer)),
      Layer.provideMerge([
        NavSettings.layerOf({ baseUrl: nav.url, requestsPerSecond: "off", ...settings }),
        Vault.layerKey(Redacted.make("k".repeat(32))),
        Migrations.layer(migrations),
      ]),
    ),
    { start, manual, database: database ?? anyDatabase },
  )

/** Runs a test on the invoice jobs, a test engine and a NAV simulator that share one clock. */
export const withOffice = <Step extends Effect.Effect<unknown, unknown, unknown>>(
  options: OfficeOptions,
  test: (nav: NavSimulator) => Generator<Step, void, never>,
) =>
  Effect.flatMap(NavSimulator.start(), (nav) =>
    Effect.andThen(
      nav.followClock,
      Effect.gen(() => test(nav)),
    ).pipe(Effect.provide(engineFor(nav, options))),
  )
