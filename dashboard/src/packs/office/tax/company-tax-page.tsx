import { Landmark } from "lucide-react"
import { slowly, useLive } from "../../../api/live.ts"
import type { Item } from "../../../api/routes.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { Empty } from "../../../ui/empty.tsx"
import { Card, Facts, Notice, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Table } from "../../../ui/table.tsx"
import { Moment, RelativeTime } from "../../../ui/time.tsx"
import { useForints } from "../shared/forints.ts"
import { Amount, CheckButton } from "./parts.tsx"
import { taxText, taxTitle } from "./text.ts"

type TaxState = Item<"GET /tax/results">
type Change = Item<"GET /tax/results/:company">

export function CompanyTaxPage({ id }: { id: string }) {
  const text = useText(taxText)
  const back = { label: useText(taxTitle), href: href(["tax"]) }
  const results = useLive("GET /tax/results", { query: { company: id } })
  const changes = useLive("GET /tax/results/:company", { params: { company: id } }).data ?? []
  return (
    <Loaded query={useLive("GET /companies/:company", { params: { company: id } }, slowly)}>
      {(company) => (
        <Page
          title={company.name}
          subtitle={
            results.data?.[0] && (
              <>
                {text.checked}: <RelativeTime at={results.data[0].checkedAt} />
              </>
            )
          }
          back={back}
          actions={
            <>
              <a className="button" href={href(["companies", company.id])}>
                {text.companyPage}
              </a>
              <CheckButton company={company.id} />
            </>
          }
        >
          <Loaded query={results}>
            {([state]) =>
              state === undefined ? (
                <Card flush>
                  <Empty icon={Landmark} title={text.empty} hint={text.emptyHint} />
                </Card>
              ) : (
                <>
                  <Failures failures={state.failures} />
                  <Latest state={state} answered={changes.map(({ kind }) => kind)} />
                </>
              )
            }
          </Loaded>
          {changes.length > 0 && <Changes changes={changes} />}
        </Page>
      )}
    </Loaded>
  )
}

/** One notice for each cause, which the three queries mostly share. */
function Failures({ failures }: { failures: TaxState["failures"] }) {
  const text = useText(taxText)
  const common = useText(commonText)
  const localize = useLocalize()
  return [...new Set(failures.map((failure) => localize(failure.text)))].map((cause) => {
    const alike = failures.filter((failure) => localize(failure.text) === cause)
    const jobId = alike[0]?.jobId
    return (
      <Notice
        key={cause}
        tone="bad"
        title={text.failedQuery(alike.map(({ kind }) => text.kinds[kind].toLowerCase()).join(", "))}
      >
        <p>
          {cause}{" "}
          {jobId && (
            <a className="link" href={href(["jobs", jobId])}>
              {common.openJob}
            </a>
          )}
        </p>
      </Notice>
    )
  })
}

function Latest({
  state: { account, missingReturns, debt },
  answered,
}: {
  state: TaxState
  answered: readonly Change["kind"][]
}) {
  const text = useText(taxText)
  const format = useFormat()
  const nothing = (kind: Change["kind"], words: string) => (
    <p className="muted">{answered.includes(kind) ? words : text.noAnswer}</p>
  )
  const amountFact = (name: string, amount: string | null, isDebt = false) =>
    [name, amount && <Amount amount={amount} isDebt={isDebt} />] as const
  return (
    <div className="columns">
      <Card title={text.kinds.account}>
        {account === null ? (
          nothing("account", text.noData)
        ) : (
          <Facts
            facts={[
              amountFact(text.owed, account.owed, true),
              amountFact(text.overpaid, account.overpaid),
              amountFact(text.balance, account.balance),
              amountFact(text.unbooked, account.unbooked),
            ]}
          />
        )}
      </Card>
      <Card title={text.kinds.debt}>
        {debt === null ? (
          nothing("debt", text.noData)
        ) : (
          <Facts
            facts={[
              amountFact(text.arrears, debt.arrears, true),
              ...debt.titles.map(({ code, name, arrears }) => amountFact(`${code} ${name}`, arrears)),
            ]}
          />
        )}
      </Card>
      <Card title={text.kinds.missing_returns}>
        {missingReturns?.length ? (
          <ul className="stack tight">
            {missingReturns.map(({ form, name, period, due }) => (
              <li key={`${form} ${period}`}>
                <strong>{`${form} ${name}`}</strong>
                <div className="muted small">{`${period} · ${text.due(Date.parse(due) ? format.calendarDate(due) : due)}`}</div>
              </li>
            ))}
          </ul>
        ) : (
          nothing("missing_returns", text.noneMissing)
        )}
      </Card>
    </div>
  )
}

function Changes({ changes }: { changes: readonly Change[] }) {
  const text = useText(taxText)
  const common = useText(commonText)
  const forints = useForints()
  const amounts = (...parts: (readonly [string, string | null])[]) =>
    parts.flatMap(([name, amount]) => (amount === null ? [] : [`${name}: ${forints(amount)}`])).join(" · ")
  const describe = ({ kind, value }: Change) => {
    if (kind === "missing_returns")
      return value?.map(({ form, period }) => `${form} (${period})`).join(", ") || text.noneMissing
    if (value === null) return text.noData
    return kind === "debt"
      ? amounts([text.arrears, value.arrears])
      : amounts([text.owed, value.owed], [text.overpaid, value.overpaid])
  }
  return (
    <Card title={text.changes} flush>
      <Table
        label={text.changes}
        rows={changes}
        rowKey={({ kind, changedAt }) => `${kind} ${changedAt}`}
        columns={[
          { name: text.since, unlabelled: true, cell: ({ changedAt }) => <Moment at={changedAt} /> },
          { name: text.what, unlabelled: true, cell: ({ kind }) => <strong>{text.kinds[kind]}</strong> },
          { name: common.result, kind: "main", cell: describe },
        ]}
      />
    </Card>
  )
}
