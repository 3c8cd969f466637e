import { Effect } from "effect"
import { Command } from "effect/cli"
import { apiClient, optional, print, textFlag } from "../../../cli.ts"
import { TodayApi } from "./api.ts"
import { todayText } from "./text.ts"

export const today = Command.make(
  "today",
  { group: optional(textFlag("group", "Only this group's companies")) },
  Effect.fn(function* (query) {
    const today = yield* (yield* apiClient(TodayApi)).get({ query })
    yield* print(today, () => todayText(today.sections, "en") || "Nothing needs you today.")
  }),
).pipe(Command.withDescription("Show what needs a bookkeeper: debts, missing returns and failures"))
