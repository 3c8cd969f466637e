import { Fragment, type ReactNode } from "react"
import { useTypeTitle } from "../../api/names.ts"
import { labelOf, useText } from "../../i18n/catalog.ts"
import { useFormat } from "../../i18n/format.ts"
import { stateText } from "../../ui/state.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { peopleText } from "../people/text.ts"
import { detailText } from "./detail-text.ts"

type Fact = readonly [field: string, value: unknown]

const isRecord = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value)

/** The fields that have a value. Those of a nested object, such as a bulk action's filter, stand among the others. */
export const factsOf = (details: object): readonly Fact[] =>
  Object.entries(details).flatMap(([field, value]: Fact) =>
    isRecord(value) ? factsOf(value) : value === null ? [] : [[field, value] as const],
  )

const joined = (parts: readonly ReactNode[], separator: string) =>
  parts.map((part, index) => (
    <Fragment key={index}>
      {index > 0 && separator}
      {part}
    </Fragment>
  ))

/** An audit entry's details in words. A field that an app logs by itself keeps its own name. */
export function Details({ facts }: { facts: readonly Fact[] }) {
  const text = useText(detailText)
  const { roles } = useText(peopleText)
  const states = useText(stateText)
  const typeTitle = useTypeTitle()
  const format = useFormat()

  const inWords = (field: string, value: unknown): ReactNode => {
    if (Array.isArray(value)) {
      const items = value.map((item) => inWords(field, item))
      return items.length === 0 ? text.none : joined(items, ", ")
    }
    if (typeof value === "boolean") return value ? text.yes : text.no
    if (typeof value !== "string") return JSON.stringify(value)
    if (/^(tenants?|company(Id)?)$/.test(field) && value !== "*") return <Tenant id={value} />
    if (/^(from|to|until)$/.test(field) && !Number.isNaN(Date.parse(value))) {
      return value.includes("T") ? format.moment(value) : format.calendarDate(value)
    }
    if (field === "changed") return labelOf(text.fields, value)
    if (field === "role") return labelOf(roles, value)
    if (field === "state") return labelOf(states, value)
    return field === "type" ? typeTitle(value) : value
  }

  // PostgreSQL keeps a JSON object's shorter keys first, which would put a period's end before its start.
  const inOrder = facts.toSorted(([a], [b]) => Number(a === "to") - Number(b === "to"))
  const sentences = inOrder.map(([field, value]) => (
    <Fragment key={field}>
      {labelOf(text.fields, field)}: {inWords(field, value)}
    </Fragment>
  ))
  return joined(sentences, " · ")
}
