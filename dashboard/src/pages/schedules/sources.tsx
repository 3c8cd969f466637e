import { RefreshCw } from "lucide-react"
import { call } from "../../api/client.ts"
import { slowly, useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { href } from "../../lib/address.ts"
import { ActionButton } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { Card, TwoLines } from "../../ui/layout.tsx"
import { State } from "../../ui/state.tsx"
import { Table } from "../../ui/table.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { scheduleText } from "./text.ts"

/** Where schedules come from, and how each source's last read went. Empty and healthy ones are left out. */
export function Sources() {
  const text = useText(scheduleText)
  const common = useText(commonText)
  const format = useFormat()
  const sources = useLive("GET /sources", {}, slowly).data?.filter(
    ({ entries, error, badEntries }) => entries || error || badEntries,
  )
  if (!sources?.length) return null
  const read = (name: string) => () =>
    call("POST /sources/:name/refresh", { params: { name } }).then(() => ({ message: text.reading(name) }))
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
            cell: ({ name, error, problems, badEntries, declared }) => (
              <TwoLines below={error ?? problems[0]?.message}>
                <div className="row">
                  <a href={href(["schedules"], { source: name })}>
                    <strong>{name}</strong>
                  </a>
                  {error && <State state="failed" />}
                  {badEntries > 0 && <Badge tone="warn">{text.badEntries(badEntries)}</Badge>}
                  {!declared && <Badge tone="warn">{text.undeclared}</Badge>}
                </div>
              </TwoLines>
            ),
          },
          { name: text.entries, kind: "number", cell: ({ entries }) => format.number(entries) },
          { name: text.lastRead, kind: "number", cell: ({ readAt }) => readAt && <RelativeTime at={readAt} /> },
          {
            name: common.actions,
            kind: "action",
            cell: ({ name }) => (
              <ActionButton label={text.readNow(name)} icon={RefreshCw} iconOnly variant="quiet" action={read(name)} />
            ),
          },
        ]}
      />
    </Card>
  )
}
