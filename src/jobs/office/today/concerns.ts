import { BigDecimal, Effect } from "effect"
import type { SyncState } from "../companies/views.ts"
import type { TaxState } from "../tax/api.ts"
import { amountDue } from "../tax/values.ts"
import { describeFailures, describeReturns } from "../tax/wording.ts"
import type { Concern, Matter } from "./concern.ts"

const syncConcern = (state: SyncState, concern: Pick<Concern, "kind" | "title" | "tone">): Concern => ({
  ...concern,
  pageOfMany: `/companies?state=${state}`,
  read: (companies) =>
    Effect.succeed(
      companies.flatMap(({ id, cause, ...company }) =>
        company.state === state && cause !== null
          ? [{ company: id, text: cause, page: `/companies/${encodeURIComponent(id)}` }]
          : [],
      ),
    ),
})

/** In the order in which they are shown. */
export const syncConcerns = [
  syncConcern("refused", {
    kind: "refusedCredentials",
    tone: "bad",
    title: { en: "Refused credentials", hu: "Elutasított hozzáférések" },
  }),
  syncConcern("failing", {
    kind: "failedSyncs",
    tone: "bad",
    title: { en: "Failed invoice queries", hu: "Sikertelen számlalekérdezések" },
  }),
  syncConcern("stopped", {
    kind: "stopped",
    tone: "warn",
    title: { en: "Stopped syncs", hu: "Leállított szinkronok" },
  }),
  syncConcern("behind", { kind: "behind", tone: "warn", title: { en: "Companies behind", hu: "Lemaradt cégek" } }),
]

const about = ({ company }: TaxState) => ({ company, page: `/tax/${encodeURIComponent(company)}` })

const debtsOf = (state: TaxState) =>
  [
    { amount: amountDue(state.account?.owed), text: { en: "Owed on the tax account", hu: "Tartozás az adószámlán" } },
    { amount: amountDue(state.debt?.arrears), text: { en: "Public debt in arrears", hu: "Köztartozás-hátralék" } },
  ].flatMap(({ amount, text }) => (amount === null ? [] : [{ ...about(state), text, amount }]))

const largestFirst = (a: { amount: string }, b: { amount: string }) =>
  BigDecimal.Order(BigDecimal.fromStringUnsafe(b.amount), BigDecimal.fromStringUnsafe(a.amount))

const reading = (matters: ReadonlyArray<Matter>) => () => Effect.succeed(matters)

/** The concerns that come from the tax results, which are read once for all three. */
export const taxConcerns = (states: ReadonlyArray<TaxState>): ReadonlyArray<Concern> => [
  {
    kind: "debts",
    tone: "bad",
    title: { en: "Debts", hu: "Tartozások" },
    read: reading(states.flatMap(debtsOf).sort(largestFirst)),
  },
  {
    kind: "missingReturns",
    tone: "warn",
    title: { en: "Missing returns", hu: "Hiányzó bevallások" },
    read: reading(
      states
        .filter(({ missingReturns }) => missingReturns?.length)
        .map((state) => ({ ...about(state), text: describeReturns(state.missingReturns) })),
    ),
  },
  {
    kind: "failedTaxQueries",
    tone: "bad",
    title: { en: "Failed tax queries", hu: "Sikertelen adólekérdezések" },
    pageOfMany: "/tax",
    read: reading(
      states
        .filter(({ failures }) => failures.length > 0)
        .map((state) => ({ ...about(state), text: describeFailures(state.failures) })),
    ),
  },
]
