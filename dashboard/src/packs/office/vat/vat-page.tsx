import { Percent, Printer } from "lucide-react"
import { useEffect } from "react"
import { slowly, useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href, replaceQuery, useAddress } from "../../../lib/address.ts"
import { Button } from "../../../ui/button.tsx"
import { SelectFilter } from "../../../ui/choices.tsx"
import { Empty } from "../../../ui/empty.tsx"
import { Card, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { invoiceText } from "../invoices/text.ts"
import { useCompanyChoices } from "../shared/filters.tsx"
import { lastMonth, PeriodFilter, usePeriod } from "../shared/period.tsx"
import { HandOver } from "./hand-over.tsx"
import { Summary } from "./summary.tsx"
import { vatText, vatTitle } from "./text.ts"
import { VatGroup } from "./vat-group.tsx"

export function VatPage() {
  const text = useText(vatText)
  const words = useText(invoiceText)
  const format = useFormat()
  const { query } = useAddress()
  const { company } = query
  const { from, to } = usePeriod()
  const companies = useCompanyChoices()

  const hasNoPeriod = (query.from ?? query.to) === undefined
  const onlyCompany = company === undefined && companies.length === 1 ? companies[0]?.value : undefined
  useEffect(() => {
    if (hasNoPeriod) replaceQuery(lastMonth())
    if (onlyCompany) replaceQuery({ company: onlyCompany })
  }, [hasNoPeriod, onlyCompany])

  const name = companies.find(({ value }) => value === company)?.label
  return (
    <Page
      title={useText(vatTitle)}
      subtitle={
        name && from && to ? text.subject(name, format.calendarDate(from), format.calendarDate(to)) : text.subtitle
      }
      actions={company && <Button label={words.print} icon={Printer} onClick={() => print()} />}
    >
      <div className="row baseline-end" role="search">
        <SelectFilter name="company" label={words.company} all={text.choose} options={companies} />
        <PeriodFilter required />
      </div>
      {company && from && to ? (
        <MonthEnd key={company} company={company} from={from} to={to} />
      ) : (
        <Card flush>
          <Empty icon={Percent} title={company ? text.chooseDays : text.choose} hint={text.chooseHint}>
            {companies.length === 0 && (
              <a className="button" href={href(["companies"])}>
                {text.addCompanies}
              </a>
            )}
          </Empty>
        </Card>
      )}
    </Page>
  )
}

function MonthEnd(query: { company: string; from: string; to: string }) {
  const summary = useLive("GET /invoices/vat", { query }, slowly)
  return (
    <>
      <VatGroup company={query.company} />
      {/* The last period's figures must not stand under the next one's dates. */}
      <Loaded query={summary}>
        {(figures) => (summary.isPlaceholderData ? <div className="skeleton" /> : <Summary summary={figures} />)}
      </Loaded>
      <div className="screen-only">
        <HandOver {...query} />
      </div>
    </>
  )
}
