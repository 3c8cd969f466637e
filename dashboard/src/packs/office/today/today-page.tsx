import { Building2, CircleCheck } from "lucide-react"
import { useLive } from "../../../api/live.ts"
import type { Answer } from "../../../api/routes.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href, replaceQuery, useAddress } from "../../../lib/address.ts"
import { Badge } from "../../../ui/badge.tsx"
import { Button } from "../../../ui/button.tsx"
import { Empty, EmptyList } from "../../../ui/empty.tsx"
import { Card, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { GroupFilter } from "../shared/filters.tsx"
import { useForints } from "../shared/forints.ts"
import "./today.css"
import { KeyFault, SetupCard } from "./setup.tsx"
import { todayText, todayTitle } from "./text.ts"

export const shownAtFirst = 10

export function TodayPage() {
  const text = useText(todayText)
  const { group, open } = useAddress().query
  const limit = open === undefined ? shownAtFirst : undefined
  const today = useLive("GET /today", { query: { group, limit } }, { everyMs: 5000 })
  return (
    <Page title={useText(todayTitle)} subtitle={text.subtitle} actions={<GroupFilter />}>
      <KeyFault />
      <Loaded query={today}>
        {({ companies, sections }) =>
          sections.length === 0 ? (
            <Nothing companies={companies} />
          ) : (
            sections.map((section) => <Matters key={section.kind} section={section} isOpen={section.kind === open} />)
          )
        }
      </Loaded>
      <SetupCard />
    </Page>
  )
}

function Nothing({ companies }: { companies: number }) {
  const text = useText(todayText)
  return (
    <Card flush>
      {companies > 0 ? (
        <Empty icon={CircleCheck} title={text.allWell} hint={text.allWellHint(companies)} />
      ) : (
        <EmptyList icon={Building2} title={text.noCompanies} hint={text.noCompaniesHint}>
          <a className="button primary" href={href(["companies"])}>
            {text.toCompanies}
          </a>
        </EmptyList>
      )}
    </Card>
  )
}

function Matters({ section, isOpen }: { section: Answer<"GET /today">["sections"][number]; isOpen: boolean }) {
  const text = useText(todayText)
  const localize = useLocalize()
  const format = useFormat()
  const forints = useForints()
  const { kind, title, tone, total } = section
  const items = isOpen ? section.items : section.items.slice(0, shownAtFirst)
  return (
    <Card title={localize(title)} aside={<Badge tone={tone}>{format.number(total)}</Badge>} flush>
      <ul className="matters">
        {items.map(({ company, name, companies, amount, page, ...item }) => (
          <li key={`${company} ${item.text.en}`}>
            <a className="matter" href={`#${page}`}>
              <strong>{name ?? (companies > 0 ? text.companies(companies) : text.noCompany)}</strong>
              <span className="matter-text muted">{localize(item.text)}</span>
              <span className="matter-amount">{amount && forints(amount)}</span>
            </a>
          </li>
        ))}
      </ul>
      {items.length < total && (
        <div className="card-foot">
          <Button label={text.showAll(total)} onClick={() => replaceQuery({ open: kind })} />
        </div>
      )}
    </Card>
  )
}
