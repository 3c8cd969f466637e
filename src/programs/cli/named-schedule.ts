import { Effect } from "effect"
import { SchedulesApi } from "../http/api/schedules.ts"
import { textArgument } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"

export const schedule = textArgument("schedule", "Its id or its name, as `schedules list` shows them")

/** Before the first pass, the configured schedules would not be there to see. A read token may only look. */
export const seededApi = Effect.tap(apiClient(SchedulesApi), (api) =>
  Effect.catchTag(api.seed(), "Forbidden", () => Effect.void),
)

/** The client, and the schedule that a person named. */
export const open = Effect.fnUntraced(function* (named: string) {
  const api = yield* seededApi
  const { id, name } = yield* /^[1-9]\d{0,14}$/.test(named)
    ? api.get({ params: { id: Number(named) }, query: { ledger: 0 } })
    : api.find({ query: { name: named } })
  return { api, name, params: { id } }
})
