import { Coins } from "lucide-react"
import { call } from "../../../api/client.ts"
import { slowly, useLive } from "../../../api/live.ts"
import { useCan } from "../../../api/session.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href, useAddress } from "../../../lib/address.ts"
import { fold } from "../../../lib/fold.ts"
import { Toggle } from "../../../ui/actions.tsx"
import { DayFilter, dayFrom } from "../../../ui/choices.tsx"
import { Empty, EmptyList } from "../../../ui/empty.tsx"
import { Filter } from "../../../ui/inputs.tsx"
import { Card, Page, TwoLines } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Table } from "../../../ui/table.tsx"
import { FetchButton, useCurrencyName, useRateColumns } from "./parts.tsx"
import { ratesText, ratesTitle } from "./text.ts"

/** What an office looks up most, so they come first. */
const usual = ["EUR", "USD", "CHF", "GBP"]
const placeOf = (currency: string) => (usual.includes(currency) ? usual.indexOf(currency) : usual.length)

export function RatesPage() {
  const text = useText(ratesText)
  const title = useText(ratesTitle)
  const format = useFormat()
  const nameOf = useCurrencyName()
  const rateColumns = useRateColumns()
  const mayTurn = useCan()("PUT /switches/:name")
  const { query } = useAddress()
  const date = dayFrom(query.date)
  const matches = (currency: string) => fold(`${currency} ${nameOf(currency)}`).includes(fold(query.search ?? ""))
  const nothing = { icon: Coins, title: text.empty, hint: text.emptyHint }
  return (
    <Page
      title={title}
      subtitle={text.subtitle}
      actions={
        <>
          {mayTurn && <DailySwitch />}
          <FetchButton from={date} />
        </>
      }
    >
      <div className="row baseline-end" role="search">
        <Filter name="search" label={text.currency} />
        <DayFilter name="date" label={text.onDay} />
      </div>
      <Card flush>
        <Loaded query={useLive("GET /rates", { query: { date } }, slowly)}>
          {(all) => {
            const rates = all.filter(({ currency }) => matches(currency))
            if (rates.length === 0) return all.length === 0 ? <Empty {...nothing} /> : <EmptyList {...nothing} />
            return (
              <Table
                label={title}
                rows={rates.toSorted((a, b) => placeOf(a.currency) - placeOf(b.currency))}
                rowKey={({ currency }) => currency}
                columns={[
                  {
                    name: text.currency,
                    kind: "main",
                    cell: ({ currency }) => (
                      <TwoLines below={nameOf(currency)}>
                        <a href={href(["rates", currency], { to: date })}>
                          <strong>{currency}</strong>
                        </a>
                      </TwoLines>
                    ),
                  },
                  ...rateColumns,
                  { name: text.day, cell: ({ day }) => format.calendarDate(day) },
                ]}
              />
            )
          }}
        </Loaded>
      </Card>
    </Page>
  )
}

function DailySwitch() {
  const text = useText(ratesText)
  const isOn = useLive("GET /switches", {}, slowly).data?.find(({ name }) => name === "rates")?.on
  const turn = async (on: boolean) => {
    await call("PUT /switches/:name", { params: { name: "rates" }, body: { on } })
    return { message: text.turned(on) }
  }
  return (
    isOn !== undefined && (
      <div className="row">
        <span aria-hidden>{text.daily}</span>
        <Toggle label={text.daily} on={isOn} action={turn} />
      </div>
    )
  )
}
