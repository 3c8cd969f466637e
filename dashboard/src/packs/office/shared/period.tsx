import { catalog, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { replaceQuery, useAddress } from "../../../lib/address.ts"
import { DayFilter, dayFrom, SelectField } from "../../../ui/choices.tsx"

const monthName = (tag: string, first: Date) =>
  first.toLocaleDateString(tag, { year: "numeric", month: "long", timeZone: "UTC" })
const quarterOf = (first: Date) => first.getUTCMonth() / 3 + 1

const periodText = catalog(
  {
    period: "Period",
    any: "Any time",
    custom: "Chosen days",
    month: (first: Date) => monthName("en-GB", first),
    quarter: (first: Date) => `Q${quarterOf(first)} ${first.getUTCFullYear()}`,
    year: (first: Date) => `The year ${first.getUTCFullYear()}`,
  },
  {
    period: "Időszak",
    any: "Bármikor",
    custom: "Egyedi időszak",
    month: (first) => monthName("hu", first),
    quarter: (first) => `${first.getUTCFullYear()}. ${quarterOf(first)}. negyedév`,
    year: (first) => `${first.getUTCFullYear()}. év`,
  },
)

/** The month, quarter or year that lies `back` of them before the present one. */
function periodOf(months: number, back: number) {
  const today = new Date()
  const start = (Math.floor(today.getMonth() / months) - back) * months
  const [first, last] = [Date.UTC(today.getFullYear(), start), Date.UTC(today.getFullYear(), start + months, 0)]
  return { from: new Date(first).toISOString().slice(0, 10), to: new Date(last).toISOString().slice(0, 10) }
}

export const lastMonth = () => periodOf(1, 1)

/** The days in the address's `from` and `to`. */
export function usePeriod() {
  const { from, to } = useAddress().query
  return { from: dayFrom(from), to: dayFrom(to) }
}

/** VAT is declared by the month, the quarter or the year, so those can be chosen by name. */
export function PeriodFilter({ required }: { required?: boolean }) {
  const text = useText(periodText)
  const common = useText(commonText)
  const { from = "", to = "" } = usePeriod()
  const latest = (count: number, months: number, name: (first: Date) => string) =>
    Array.from({ length: count }, (_, back) => periodOf(months, back)).map((period) => ({
      value: `${period.from} ${period.to}`,
      label: name(new Date(period.from)),
    }))
  const named = [
    ...(required ? [] : [{ value: " ", label: text.any }]),
    ...latest(14, 1, text.month),
    ...latest(5, 3, text.quarter),
    ...latest(3, 12, text.year),
  ]
  const value = `${from} ${to}`
  const options = named.some((option) => option.value === value) ? named : [{ value, label: text.custom }, ...named]
  const choose = ([first, last]: string[]) => replaceQuery({ from: first, to: last })
  return (
    <>
      <div className="filter">
        <SelectField
          label={text.period}
          options={options}
          value={value}
          onChange={({ target }) => choose(target.value.split(" "))}
        />
      </div>
      <DayFilter name="from" label={common.from} />
      <DayFilter name="to" label={common.to} />
    </>
  )
}
