import { Effect } from "effect"
import { audit, implement, Unavailable } from "../../../http.ts"
import { RatesApi } from "./api.ts"
import { syncRates } from "./jobs.ts"
import { rateHistory, ratesOn, updateAverages } from "./store.ts"

export const ratesApi = implement(RatesApi, {
  list: ({ query }) => ratesOn(query.date, query.currency),
  history: ({ params, query }) => rateHistory(params.currency, query.from, query.to),
  sync: Effect.fnUntraced(function* ({ payload }) {
    const stored = yield* syncRates(payload.from).pipe(
      Effect.catchTag(
        ["MnbUnavailable", "MnbReplyUnreadable"],
        ({ message, localized }) => new Unavailable({ message, localized }),
      ),
    )
    yield* updateAverages
    yield* audit("rates.sync", `${stored} rates`)
    return { stored }
  }),
})
