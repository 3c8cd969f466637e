import { Array, Effect } from "effect"
import { companyHealth } from "../companies/health.ts"
import { taxStates } from "../tax/results.ts"
import { representedCompanies } from "../tax/users.ts"
import type { TodayItem, TodaySection } from "./api.ts"
import type { Concern, Matter } from "./concern.ts"
import { syncConcerns, taxConcerns } from "./concerns.ts"
import { failedMailTasks } from "./mail-concern.ts"
import { papersConcern } from "./papers.ts"

/** From this many companies with the same trouble on, they share one line. An outage is one thing, not two hundred. */
const manyCompanies = 5

const toItems = (
  { pageOfMany }: Concern,
  matters: ReadonlyArray<Matter>,
  names: ReadonlyMap<string | null, string>,
) => {
  const alike = Array.groupBy(matters, ({ text }) => text.en)
  return matters.flatMap((matter): Array<TodayItem> => {
    const { company, text, amount = null, page } = matter
    const same = alike[text.en] ?? []
    if (pageOfMany === undefined || same.length < manyCompanies) {
      return [{ company, name: names.get(company) ?? null, companies: company === null ? 0 : 1, text, amount, page }]
    }
    return matter === same[0]
      ? [{ company: null, name: null, companies: same.length, text, amount, page: pageOfMany }]
      : []
  })
}

/** The results of the companies that NAV is still asked about. Nothing would ever settle another company's last debt. */
const watchedTaxStates = Effect.gen(function* () {
  const represented = new Set((yield* representedCompanies()).map(({ id }) => id))
  return (yield* taxStates()).filter(({ company }) => represented.has(company))
})

/** Reads all that needs a person, once for any number of readers. */
export const readToday = Effect.gen(function* () {
  const companies = (yield* companyHealth()).filter(({ active }) => active)
  const names = new Map<string | null, string>(companies.map(({ id, name }) => [id, name]))
  const concerns: ReadonlyArray<Concern> = [
    ...taxConcerns(yield* watchedTaxStates),
    ...syncConcerns,
    failedMailTasks,
    papersConcern,
  ]
  const found = yield* Effect.forEach(concerns, (concern) =>
    Effect.map(concern.read(companies), (matters) => ({
      concern,
      matters: matters.filter(({ company }) => company === null || names.has(company)),
    })),
  )

  return {
    /** The active ones. */
    companies,
    /** The companies that have a matter. Null stands for the matters that have no company. */
    concerned: new Set(found.flatMap(({ matters }) => matters.map(({ company }) => company))),
    /** The sections that are not empty for a reader who sees these companies. */
    sectionsFor: (sees: (company: string | null) => boolean, limit = Infinity): ReadonlyArray<TodaySection> =>
      found.flatMap(({ concern, matters }) => {
        const { kind, title, tone } = concern
        const items = toItems(
          concern,
          matters.filter(({ company }) => sees(company)),
          names,
        )
        return items.length === 0 ? [] : [{ kind, title, tone, total: items.length, items: items.slice(0, limit) }]
      }),
  }
})
