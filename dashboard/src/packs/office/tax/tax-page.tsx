import { Landmark } from "lucide-react"
import { useState } from "react"
import { useLive } from "../../../api/live.ts"
import type { Item } from "../../../api/routes.ts"
import { useCan } from "../../../api/session.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { href, useAddress } from "../../../lib/address.ts"
import { Badge } from "../../../ui/badge.tsx"
import { Button } from "../../../ui/button.tsx"
import { EmptyList } from "../../../ui/empty.tsx"
import { Filter } from "../../../ui/inputs.tsx"
import { Card, Page, TwoLines } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Table } from "../../../ui/table.tsx"
import { RelativeTime } from "../../../ui/time.tsx"
import { GroupFilter } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { TaxCalls } from "./calls.tsx"
import { Amount, CheckButton } from "./parts.tsx"
import { taxText, taxTitle } from "./text.ts"
import { TaxUsers } from "./users.tsx"

const rowsAtOnce = 50

export function TaxPage() {
  const text = useText(taxText)
  const office = useText(officeText)
  const can = useCan()
  const { search, group } = useAddress().query
  const [shown, setShown] = useState(rowsAtOnce)
  // One more than is shown tells whether there are more.
  const results = useLive("GET /tax/results", { query: { search, group, limit: shown + 1 } }, { everyMs: 4000 })
  return (
    <Page title={useText(taxTitle)} subtitle={text.subtitle} actions={<CheckButton group={group} />}>
      <div className="row" role="search">
        <Filter name="search" label={office.searchHint} />
        <GroupFilter />
      </div>
      <Card flush>
        <Loaded query={results}>
          {(states) =>
            states.length === 0 ? (
              <EmptyList icon={Landmark} title={text.empty} hint={text.emptyHint} />
            ) : (
              <Results states={states.slice(0, shown)} />
            )
          }
        </Loaded>
        {(results.data?.length ?? 0) > shown && (
          <div className="card-foot">
            <Button label={office.showMore} onClick={() => setShown(shown * 4)} />
          </div>
        )}
      </Card>
      {can("GET /tax/users") && <TaxUsers />}
      {can("GET /tax/calls") && <TaxCalls />}
    </Page>
  )
}

function Results({ states }: { states: readonly Item<"GET /tax/results">[] }) {
  const text = useText(taxText)
  const office = useText(officeText)
  const localize = useLocalize()
  return (
    <Table
      label={useText(taxTitle)}
      rows={states}
      rowKey={({ company }) => company}
      columns={[
        {
          name: office.company,
          kind: "main",
          cell: ({ company, name, taxNumber, group, failures: [failure] }) => (
            <TwoLines
              below={
                failure ? (
                  <span className="toned" data-tone="bad">
                    {localize(failure.text)}
                  </span>
                ) : (
                  [taxNumber, group].filter(Boolean).join(" · ")
                )
              }
            >
              <a href={href(["tax", company])}>
                <strong>{name}</strong>
              </a>
            </TwoLines>
          ),
        },
        { name: text.owed, kind: "number", cell: ({ account }) => <Amount amount={account?.owed} isDebt /> },
        { name: text.overpaid, kind: "number", cell: ({ account }) => <Amount amount={account?.overpaid} /> },
        { name: text.arrears, kind: "number", cell: ({ debt }) => <Amount amount={debt?.arrears} isDebt /> },
        {
          name: text.kinds.missing_returns,
          kind: "number",
          cell: ({ missingReturns }) =>
            missingReturns?.length ? <Badge tone="warn">{missingReturns.length}</Badge> : null,
        },
        {
          name: text.checked,
          cell: ({ checkedAt, failures }) =>
            failures.length > 0 ? <Badge tone="bad">{text.failed}</Badge> : <RelativeTime at={checkedAt} />,
        },
      ]}
    />
  )
}
