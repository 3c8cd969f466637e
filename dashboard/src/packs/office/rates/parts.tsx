import { Download } from "lucide-react"
import { call } from "../../../api/client.ts"
import type { Item } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { locale } from "../../../lib/preferences.ts"
import { useStore } from "../../../lib/store.ts"
import { ActionButton } from "../../../ui/actions.tsx"
import type { Column } from "../../../ui/table.tsx"
import { ratesText } from "./text.ts"

export function FetchButton({ from }: { from: string | undefined }) {
  const text = useText(ratesText)
  const fetchRates = async () => ({
    message: text.fetched((await call("POST /rates/sync", { body: { from } })).stored),
  })
  return <ActionButton label={text.fetch} icon={Download} variant="primary" action={fetchRates} />
}

export function useCurrencyName(): (code: string) => string {
  const names = new Intl.DisplayNames(useStore(locale), { type: "currency" })
  return (code) => (/^[a-z]{3}$/i.test(code) && names.of(code)) || code
}

/** A rate with its averages. The rate keeps every digit that MNB gave. */
export function useRateColumns(): Column<Item<"GET /rates">>[] {
  const text = useText(ratesText)
  const format = useFormat()
  return [
    { name: text.rate, kind: "number", cell: ({ rate }) => <strong>{format.amount(rate)}</strong> },
    {
      name: text.monthAverage,
      kind: "number",
      cell: ({ monthAverage }) => monthAverage && format.average(monthAverage),
    },
    { name: text.yearAverage, kind: "number", cell: ({ yearAverage }) => yearAverage && format.average(yearAverage) },
  ]
}
