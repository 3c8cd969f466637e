import { RefreshCw } from "lucide-react"
import { call } from "../../api/client.ts"
import { slowly, useLive } from "../../api/live.ts"
import { useTypeTitle } from "../../api/names.ts"
import type { Item } from "../../api/routes.ts"
import { useCan } from "../../api/session.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { href } from "../../lib/address.ts"
import { ActionButton } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { Card } from "../../ui/layout.tsx"
import { State } from "../../ui/state.tsx"
import { Table } from "../../ui/table.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { scheduleText } from "./text.ts"

type Source = Item<"GET /sources">

const isIdle = ({ entries, error, badEntries }: Source) => entries + badEntries === 0 && error === null

/** Where schedules come from, and how each source's last read went. */
export function Sources() {
  const text = useText(scheduleText)
  const common = useText(commonText)
  const format = useFormat()
  // A source that has one job type is often named after it.
  const titleOf = useTypeTitle()
  const sources = useLive("GET /sources", {}, { ...slowly, enabled: useCan()("GET /sources") }).data?.toSorted(
    (a, b) => Number(isIdle(a)) - Number(isIdle(b)),
  )
  if (!sources?.length) return null
  const read = (name: string) => () =>
    call("POST /sources/:name/refresh", { params: { name } }).then(() => ({ message: text.reading(titleOf(name)) }))
  return (
    <Card title={text.sources} flush>
      <Table
        label={text.sources}
        rows={sources}
        rowKey={({ name, revision }) => `${name} ${revision}`}
        columns={[
          {
            name: text.source,
            kind: "main",
            cell: (source) => <SourceState source={source} />,
          },
          { name: text.entries, kind: "number", cell: ({ entries }) => format.number(entries) },
          { name: text.lastRead, kind: "number", cell: ({ readAt }) => readAt && <RelativeTime at={readAt} /> },
          {
            name: common.actions,
            kind: "action",
            cell: ({ name }) => (
              <ActionButton
                label={text.readNow(titleOf(name))}
                icon={RefreshCw}
                iconOnly
                variant="quiet"
                action={read(name)}
              />
            ),
          },
        ]}
      />
    </Card>
  )
}

function SourceState({ source: { name, error, problems, badEntries, declared } }: { source: Source }) {
  const text = useText(scheduleText)
  const titleOf = useTypeTitle()
  return (
    <>
      <div className="row">
        <a href={href(["schedules"], { source: name })}>
          <strong>{titleOf(name)}</strong>
        </a>
        {error && <State state="failed" />}
        {badEntries > 0 && <Badge tone="warn">{text.badEntries(badEntries)}</Badge>}
        {!declared && <Badge tone="warn">{text.undeclared}</Badge>}
      </div>
      {error && <p className="muted small">{error}</p>}
      {badEntries > 0 && (
        <ul className="muted small">
          {problems.map(({ key, message }, index) => (
            <li key={index}>
              {key !== null && <strong>{key}: </strong>}
              {message}
            </li>
          ))}
          {badEntries > problems.length && <li>{text.moreBadEntries(badEntries - problems.length)}</li>}
        </ul>
      )}
    </>
  )
}
