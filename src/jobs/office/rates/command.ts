import { Effect } from "effect"
import { Command } from "effect/cli"
import { apiClient, count, optional, print, table, textArgument, textFlag } from "../../../cli.ts"
import { dayFlag } from "../companies/file-flags.ts"
import { type ExchangeRate, RatesApi } from "./api.ts"

const api = apiClient(RatesApi)

const printRates = (rates: ReadonlyArray<ExchangeRate>) =>
  print(rates, () =>
    table(
      rates,
      {
        currency: (r) => r.currency,
        day: (r) => r.day,
        "HUF per unit": (r) => r.rate,
        "month average": (r) => r.monthAverage,
        "year average": (r) => r.yearAverage,
      },
      "No such rates are stored. Fetch them with: cronqueue rates sync [--from DATE]",
    ),
  )

const list = Command.make(
  "list",
  {
    date: optional(dayFlag("date", "The day on which they held (default today)")),
    currency: optional(textFlag("currency", "Only this currency")),
  },
  Effect.fn(function* (query) {
    yield* printRates(yield* (yield* api).list({ query }))
  }),
).pipe(Command.withDescription("Show the rates that held on a day, with their averages"))

const history = Command.make(
  "history",
  {
    currency: textArgument("currency", "Such as EUR"),
    from: optional(dayFlag("from", "The first day (default 30 days before the last)")),
    to: optional(dayFlag("to", "The last day (default today)")),
  },
  Effect.fn(function* ({ currency, ...query }) {
    yield* printRates(yield* (yield* api).history({ params: { currency }, query }))
  }),
).pipe(Command.withDescription("Show a currency's rates day by day"))

const sync = Command.make(
  "sync",
  { from: optional(dayFlag("from", "Fetch everything since the start of this day's year")) },
  Effect.fn(function* (payload) {
    const result = yield* (yield* api).sync({ payload })
    yield* print(result, () => `Stored ${count(result.stored, "new rate")}.`)
  }),
).pipe(Command.withDescription("Fetch rates from MNB now. For a daily fetch: cronqueue switch rates on"))

export const rates = Command.make("rates").pipe(Command.withSubcommands([list, history, sync]))
