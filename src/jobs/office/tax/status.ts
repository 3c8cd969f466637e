import { Effect } from "effect"
import { inBoth } from "../shared/words.ts"
import { owes, taxStates } from "./results.ts"
import { describeFailures } from "./wording.ts"

const failuresListed = 10

/** The status page's section on tax results. */
export const taxStatus = Effect.map(taxStates(), (states) => {
  const failing = states.filter(({ failures }) => failures.length > 0)
  const more = failing.length - failuresListed
  return {
    title: { en: "Tax results", hu: "Adóadatok" },
    lines: [`${states.length} companies asked about, ${states.filter(owes).length} in debt, ${failing.length} failing`],
    warnings: [
      ...failing
        .slice(0, failuresListed)
        .map(({ name, failures }) => inBoth((language) => `${name}: ${describeFailures(failures)[language]}`)),
      ...(more > 0
        ? [
            {
              en: `The tax queries of ${more} more companies are failing.`,
              hu: `További ${more} cég adólekérdezése is hibás.`,
            },
          ]
        : []),
    ],
  }
})
