import { Coins } from "lucide-react"
import { slowly, useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href, useAddress } from "../../../lib/address.ts"
import { DayFilter, dayFrom } from "../../../ui/choices.tsx"
import { Empty } from "../../../ui/empty.tsx"
import { Card, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Table } from "../../../ui/table.tsx"
import { FetchButton, useCurrencyName, useRateColumns } from "./parts.tsx"
import { ratesText, ratesTitle } from "./text.ts"

/** One currency's rates, newest first. Without a period, those of the last 30 days. */
export function CurrencyPage({ id: currency }: { id: string }) {
  const text = useText(ratesText)
  const common = useText(commonText)
  const format = useFormat()
  const rateColumns = useRateColumns()
  const { query } = useAddress()
  const [from, to] = [dayFrom(query.from), dayFrom(query.to)]
  return (
    <Page
      title={currency}
      subtitle={useCurrencyName()(currency)}
      back={{ label: useText(ratesTitle), href: href(["rates"]) }}
      actions={<FetchButton from={from ?? to} />}
    >
      <div className="row" role="search">
        <DayFilter name="from" label={common.from} />
        <DayFilter name="to" label={common.to} />
      </div>
      <Card flush>
        <Loaded query={useLive("GET /rates/:currency", { params: { currency }, query: { from, to } }, slowly)}>
          {(rates) =>
            rates.length === 0 ? (
              <Empty icon={Coins} title={text.emptyPeriod} hint={text.emptyPeriodHint} />
            ) : (
              <Table
                label={currency}
                rows={rates.toReversed()}
                rowKey={({ day }) => day}
                columns={[
                  { name: text.day, kind: "main", cell: ({ day }) => format.calendarDate(day) },
                  ...rateColumns,
                ]}
              />
            )
          }
        </Loaded>
      </Card>
    </Page>
  )
}
