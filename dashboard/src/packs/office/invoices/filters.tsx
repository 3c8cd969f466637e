import { useText } from "../../../i18n/catalog.ts"
import { oneOf, useAddress } from "../../../lib/address.ts"
import { SelectFilter } from "../../../ui/choices.tsx"
import { ChoiceFilter, Filter, FilterChip } from "../../../ui/inputs.tsx"
import { CompanyFilter } from "../shared/filters.tsx"
import { PeriodFilter, usePeriod } from "../shared/period.tsx"
import { useRateName } from "./amounts.ts"
import { listText } from "./list-text.ts"
import { invoiceText } from "./text.ts"

const directions = ["INBOUND", "OUTBOUND"] as const

const orders = {
  delivery: { sort: "delivery" },
  earliestDelivery: { sort: "delivery", order: "asc" },
  issue: { sort: "issue" },
  earliestIssue: { sort: "issue", order: "asc" },
  number: { sort: "number" },
  partner: { sort: "partner" },
  gross: { sort: "gross" },
  smallestGross: { sort: "gross", order: "asc" },
} as const

const keyIn = <Key extends string>(record: Readonly<Record<Key, unknown>>, value: string | undefined) =>
  oneOf(Object.keys(record) as Key[], value)

const flagFrom = (value: string | undefined) => (value === "true" ? true : value === "false" ? false : undefined)

/** The invoices that the address asks for, and their order. The list and its export both use it. */
export function useSelection() {
  const { query } = useAddress()
  const { company, search, partner, label, rate } = query
  const order = keyIn(orders, query.sort)
  return {
    company,
    search,
    partner,
    label,
    rate,
    ...usePeriod(),
    by: oneOf(["delivery"], query.by),
    direction: oneOf(directions, query.direction),
    kind: keyIn(invoiceText.en.kinds, query.kind),
    flag: keyIn(invoiceText.en.flags, query.flag),
    document: flagFrom(query.document),
    annulled: flagFrom(query.annulled),
    downloaded: flagFrom(query.downloaded),
    ...(order && orders[order]),
  }
}

const optionsOf = (labels: Readonly<Record<string, string>>) =>
  Object.entries(labels).map(([value, label]) => ({ value, label }))

export function InvoiceFilters() {
  const text = useText(listText)
  const words = useText(invoiceText)
  const rateName = useRateName()
  const { rate, downloaded } = useSelection()
  return (
    <div className="stack tight" role="search">
      <div className="row">
        <CompanyFilter />
        <Filter name="search" label={text.searchHint} />
        <Filter name="partner" label={text.partner} />
        <Filter name="label" label={text.label} />
        <ChoiceFilter name="direction" label={words.direction} choices={directions} labels={words.directions} />
      </div>
      <div className="row baseline-end">
        <PeriodFilter />
        <SelectFilter name="by" label={text.by} all={text.byIssue} options={optionsOf({ delivery: text.byDelivery })} />
      </div>
      <div className="row">
        <SelectFilter name="kind" label={text.kind} all={text.allKinds} options={optionsOf(words.kinds)} />
        <SelectFilter name="document" label={text.paper} all={text.anyPaper} options={optionsOf(text.papers)} />
        <SelectFilter name="flag" label={text.flag} all={text.anyFlag} options={optionsOf(words.flags)} />
        <SelectFilter
          name="annulled"
          label={text.annulment}
          all={text.annulledOrNot}
          options={optionsOf(text.annulled)}
        />
        <SelectFilter name="sort" label={text.order} all={text.lastFound} options={optionsOf(text.orders)} />
        {rate && <FilterChip name="rate" label={`${words.vat}: ${rateName(rate)}`} />}
        {downloaded !== undefined && (
          <FilterChip name="downloaded" label={downloaded ? text.downloaded : words.notDownloaded} />
        )}
      </div>
    </div>
  )
}
