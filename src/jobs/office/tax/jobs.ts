import { Effect, Layer } from "effect"
import { Job, type Run, Source } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { M2mClient, type M2mSigner } from "./m2m-client.ts"
import type { M2mError } from "./m2m-errors.ts"
import { saveTaxResult, type TaxKind } from "./results.ts"
import { logged, representedCompanies, signerOf } from "./users.ts"
import type { MissingReturn, TaxAccount, TaxDebt } from "./values.ts"
import { describeAccount, describeDebt, describeReturns } from "./wording.ts"

const options = {
  errors: {
    M2mRefused: "permanent",
    M2mUnavailable: "transient",
    M2mFailed: "other",
    VaultError: "permanent",
    TaxUserNotFound: "other",
    SqlError: "transient",
  },
  expiry: "replace",
  dependency: "nav_m2m",
  // NAV states no rate limit for M2M, so a morning's hundreds of companies go two at a time.
  concurrency: { total: 2, perTenant: 1 },
  notify: { failure: "oncePerCause" },
} as const

/** Stores the tenant's tax account, and notifies on a change. */
export const TaxAccountCheck = Job.make("taxaccount", { ...options, priority: 20 })

/** Stores the tenant's missing returns, and notifies on a new one. */
export const MissingTaxReturn = Job.make("missingtaxreturn", { ...options, priority: 10 })

/** Stores the tenant's tax debt, and notifies on a change. Without a tenant it starts one job for each company. */
export const NavTaxDebt = Job.make("nav_tax_debt", options)

interface Check<A> {
  readonly kind: TaxKind
  readonly operation: string
  readonly title: { readonly en: string; readonly hu: string }
  readonly ask: (
    nav: M2mClient["Service"],
  ) => (signer: M2mSigner, taxNumber: string) => Effect.Effect<A | null, M2mError>
  readonly describe: (value: A | null) => { readonly en: string; readonly hu: string }
  /** How many things in a changed result the company's users should hear of. */
  readonly news: (value: A | null, previous: A | null | undefined) => number
}

/** A first result is news only if it shows an amount. */
const changeOf = (amounts: ReadonlyArray<string | null | undefined>, previous: unknown) =>
  Number(previous !== undefined || amounts.some((amount) => amount && amount !== "0"))

const account: Check<TaxAccount> = {
  kind: "account",
  operation: "OsszesitettAdoszamla",
  title: { en: "tax account", hu: "adószámla" },
  ask: (nav) => nav.taxAccount,
  describe: describeAccount,
  news: (value, previous) => changeOf([value?.owed, value?.overpaid], previous),
}

const missingReturns: Check<ReadonlyArray<MissingReturn>> = {
  kind: "missing_returns",
  operation: "HianyzoBevallas",
  title: { en: "missing returns", hu: "hiányzó bevallások" },
  ask: (nav) => nav.missingReturns,
  describe: describeReturns,
  news: (value, previous) =>
    (value ?? []).filter(({ form, period }) => !previous?.some((old) => old.form === form && old.period === period))
      .length,
}

const debt: Check<TaxDebt> = {
  kind: "debt",
  operation: "KoztartozasEgyenleg",
  title: { en: "tax debt", hu: "köztartozás" },
  ask: (nav) => nav.taxDebt,
  describe: describeDebt,
  news: (value, previous) => changeOf([value?.arrears], previous),
}

const runCheck = Effect.fnUntraced(function* <A>(check: Check<A>, run: Run) {
  const [company] = yield* representedCompanies(run.tenant ?? "")
  if (!company) return yield* run.skip("The tenant is not an active company that a NAV M2M user represents.")
  const { user, taxNumber, name } = company
  const ask = check.ask(yield* M2mClient)
  const value = yield* logged({ user, taxNumber, operation: check.operation }, ask(yield* signerOf(user), taxNumber))
  // Stored together with the outcome that notifies: a crash between the two would swallow the change.
  return yield* run.commit(
    Effect.map(saveTaxResult(company.id, check.kind, value), ({ changed, previous }) => {
      const words = check.describe(value)
      run.report({
        found: changed ? check.news(value, previous) : 0,
        summary: { en: `${name}, ${check.title.en}: ${words.en}.`, hu: `${name}, ${check.title.hu}: ${words.hu}.` },
      })
    }),
  )
})

const debtOfEach = (run: Run) =>
  Effect.map(representedCompanies(), (companies) =>
    run.followUp(...companies.map(({ id }) => NavTaxDebt.request({}, { tenant: id, key: id }))),
  )

const eachCompany = (cron: string) =>
  Effect.map(representedCompanies(), (companies) =>
    companies.map(({ id }) => ({ key: id, tenant: id, cron, payload: {} })),
  )

export const taxLayer = Layer.mergeAll(
  TaxAccountCheck.toLayer((_, run) => runCheck(account, run), { fallback: true }),
  MissingTaxReturn.toLayer((_, run) => runCheck(missingReturns, run), { fallback: true }),
  NavTaxDebt.toLayer((_, run) => (run.tenant === null ? debtOfEach(run) : runCheck(debt, run)), { fallback: true }),
  Source.make(TaxAccountCheck.name, TaxAccountCheck, eachCompany("0 5 * * *")),
  Source.make(MissingTaxReturn.name, MissingTaxReturn, eachCompany("10 5 * * *")),
)

export const taxDebtSchedule: GlobalSchedule = {
  job: NavTaxDebt,
  timing: { cron: "20 5 * * *" },
  isSetUp: Effect.map(representedCompanies(), (companies) => companies.length > 0),
}
