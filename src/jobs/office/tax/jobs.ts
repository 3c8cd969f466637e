import { Effect, Layer } from "effect"
import { Job, type Run, Source, StatusSection } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { M2mClient, type M2mSigner } from "./m2m-client.ts"
import type { M2mError } from "./m2m-errors.ts"
import { tellOf } from "./notices.ts"
import { taxStatus } from "./status.ts"
import { inBoth } from "../shared/words.ts"
import { saveTaxFailure, saveTaxResult, type TaxKind } from "./results.ts"
import { logged, representedCompanies, signerOf } from "./users.ts"
import { amountDue, type MissingReturn, type TaxAccount, type TaxDebt } from "./values.ts"
import { describeAccount, describeDebt, describeReturns, kindNames } from "./wording.ts"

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
  // The handler tells of what it found, since a debt is no success.
  notify: { found: false, failure: "oncePerCause" },
} as const

/** Stores the tenant's tax account, and notifies on a change. */
export const TaxAccountCheck = Job.make("taxaccount", {
  title: { en: "Tax account", hu: "Adószámla lekérdezése" },
  ...options,
  priority: 20,
})

/** Stores the tenant's missing returns, and notifies on a new one. */
export const MissingTaxReturn = Job.make("missingtaxreturn", {
  title: { en: "Missing returns", hu: "Hiányzó bevallások lekérdezése" },
  ...options,
  priority: 10,
})

/** Stores the tenant's tax debt, and notifies on a change. Without a tenant it starts one job for each company. */
export const NavTaxDebt = Job.make("nav_tax_debt", {
  title: { en: "Tax debt", hu: "Köztartozás lekérdezése" },
  ...options,
})

interface Check<A> {
  readonly kind: TaxKind
  readonly operation: string
  readonly ask: (
    nav: M2mClient["Service"],
  ) => (signer: M2mSigner, taxNumber: string) => Effect.Effect<A | null, M2mError>
  readonly describe: (value: A | null) => { readonly en: string; readonly hu: string }
  /** What a result says that the company has to pay. */
  readonly due?: (value: A) => string | null
  /** How many things in a changed result the company's users should hear of. */
  readonly news: (value: A | null, previous: A | null | undefined) => number
}

/** A first result is news only if it shows an amount. */
const changeOf = (amounts: ReadonlyArray<string | null | undefined>, previous: unknown) =>
  Number(previous !== undefined || amounts.some((amount) => amount && amount !== "0"))

const account: Check<TaxAccount> = {
  kind: "account",
  operation: "OsszesitettAdoszamla",
  ask: (nav) => nav.taxAccount,
  describe: describeAccount,
  due: ({ owed }) => amountDue(owed),
  news: (value, previous) => changeOf([value?.owed, value?.overpaid], previous),
}

const missingReturns: Check<ReadonlyArray<MissingReturn>> = {
  kind: "missing_returns",
  operation: "HianyzoBevallas",
  ask: (nav) => nav.missingReturns,
  describe: describeReturns,
  news: (value, previous) =>
    (value ?? []).filter(({ form, period }) => !previous?.some((old) => old.form === form && old.period === period))
      .length,
}

const debt: Check<TaxDebt> = {
  kind: "debt",
  operation: "KoztartozasEgyenleg",
  ask: (nav) => nav.taxDebt,
  describe: describeDebt,
  due: ({ arrears }) => amountDue(arrears),
  news: (value, previous) => changeOf([value?.arrears], previous),
}

const runCheck = Effect.fnUntraced(function* <A>(check: Check<A>, run: Run) {
  const [company] = yield* representedCompanies(run.tenant ?? "")
  if (!company)
    return yield* run.skip({
      en: "The tenant is not an active company that a NAV M2M user represents.",
      hu: "A cég inaktív, vagy egyik NAV M2M-felhasználó sem képviseli.",
    })
  const { user, taxNumber, name } = company
  const ask = check.ask(yield* M2mClient)
  const { kind, operation } = check
  const value = yield* signerOf(user).pipe(
    Effect.flatMap((signer) => logged({ user, taxNumber, operation }, ask(signer, taxNumber))),
    Effect.tapErrorTag(["M2mRefused", "M2mUnavailable", "M2mFailed", "VaultError"], (error) =>
      saveTaxFailure(company.id, kind, error, run.id),
    ),
  )
  const words = check.describe(value)
  const summary = inBoth((language) => `${name}, ${kindNames[kind][language]}: ${words[language]}.`)
  const dueBy = (result: A | null | undefined) => (result ? (check.due?.(result) ?? null) : null)
  // Stored together with its notice: a crash between the two would swallow the change.
  return yield* run.commit(
    Effect.flatMap(saveTaxResult(company.id, kind, value), ({ changed, previous }) => {
      const news = changed ? check.news(value, previous) : 0
      run.report({ found: news, summary })
      return tellOf({ company, kind, summary, news, due: dueBy(value), wasDue: dueBy(previous) }, run)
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
  StatusSection.make("tax", taxStatus),
)

export const taxDebtSchedule: GlobalSchedule = {
  job: NavTaxDebt,
  timing: { cron: "20 5 * * *" },
  isSetUp: Effect.map(representedCompanies(), (companies) => companies.length > 0),
}
