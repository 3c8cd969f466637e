import { Effect, Redacted } from "effect"
import { implement } from "../../../http.ts"
import { Rights, Switches } from "../../../index.ts"
import { hasSmtp } from "../mail/outgoing.ts"
import { wordsOf } from "../shared/failure.ts"
import { officeSql } from "../shared/sql.ts"
import { Vault } from "../shared/vault.ts"
import { listTaxUsers } from "../tax/users.ts"
import { TodayApi } from "./api.ts"
import { readToday } from "./today.ts"

const keyFault = Vault.use((vault) => vault.seal(Redacted.make(""))).pipe(
  Effect.match({ onSuccess: () => null, onFailure: wordsOf }),
)

export const todayApi = implement(TodayApi, {
  get: Effect.fnUntraced(function* ({ query: { group, limit } }) {
    const today = yield* readToday
    const chosen = today.companies.filter((company) => group === undefined || company.group === group)
    const shown = new Set<string | null>(chosen.map(({ id }) => id))
    if (group === undefined && (yield* Rights.allows(null))) shown.add(null)
    return { companies: chosen.length, sections: today.sectionsFor((company) => shown.has(company), limit) }
  }),
  setup: Effect.fnUntraced(function* () {
    const sql = yield* officeSql
    return {
      keyFault: yield* keyFault,
      companies: (yield* sql`select from office.company limit 1`).length > 0,
      taxUser: (yield* listTaxUsers).some(({ activated }) => activated),
      rates: yield* Switches.isOn("rates"),
      mail: yield* hasSmtp,
    }
  }),
})
