import { ScrollText } from "lucide-react"
import { useLive } from "../../api/live.ts"
import { useTenantName } from "../../api/names.ts"
import type { Item } from "../../api/routes.ts"
import { labelOf, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href, replaceQuery, useAddress, withQuery } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { EmptyList } from "../../ui/empty.tsx"
import { Page, TwoLines } from "../../ui/layout.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { Table } from "../../ui/table.tsx"
import { Moment } from "../../ui/time.tsx"
import { Details, factsOf } from "./details.tsx"
import { targetWords } from "./targets.ts"
import { auditText } from "./text.ts"

export function AuditPage() {
  const text = useText(auditText)
  const title = useText(sectionText).audit
  const { action, cursor } = useAddress().query
  // An app can log actions of its own, which have no words here.
  const choices = Object.entries({ ...(action && { [action]: action }), ...text.actions })
  const filter = (
    <select
      className="input fitted"
      aria-label={text.action}
      value={action ?? ""}
      onChange={({ target }) => replaceQuery({ action: target.value })}
    >
      <option value="">{text.allActions}</option>
      {choices
        .toSorted(([, a], [, b]) => a.localeCompare(b))
        .map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
    </select>
  )
  return (
    <Page title={title} subtitle={text.subtitle} actions={filter}>
      <PagedCard
        query={useLive("GET /audit", { query: { action, cursor } }, { everyMs: 4000 })}
        empty={<EmptyList icon={ScrollText} title={text.empty} hint={text.emptyHint} />}
      >
        {(entries) => (
          <Table
            label={title}
            rows={entries}
            rowKey={({ id }) => id}
            columns={[
              {
                name: text.action,
                kind: "main",
                cell: (entry) => (
                  <a href={withQuery({ action: entry.action })}>
                    <strong>{labelOf(text.actions, entry.action)}</strong>
                  </a>
                ),
              },
              { name: text.target, kind: "text", unlabelled: true, cell: (entry) => <Target entry={entry} /> },
              { name: text.who, kind: "text", cell: ({ actor }) => actor },
              { name: text.when, kind: "number", unlabelled: true, cell: ({ at }) => <Moment at={at} /> },
            ]}
          />
        )}
      </PagedCard>
    </Page>
  )
}

const sectionsByNoun = new Map([
  ["job", "jobs"],
  ["batch", "batches"],
  ["workflow", "workflows"],
  ["schedule", "schedules"],
])

function Target({ entry: { action, target, details } }: { entry: Item<"GET /audit"> }) {
  const common = useText(commonText)
  const { id, name, on, ...rest }: Readonly<Record<string, unknown>> = Object.fromEntries(Object.entries(details ?? {}))
  const words = useText(targetWords)
  const tenantName = useTenantName(/^(tenant|company|invoice|weight|tax|nav)\./.test(action) ? target : null)
  const section = sectionsByNoun.get(action.split(".")[0] ?? "")
  const isLink = section !== undefined && (typeof id === "number" || typeof id === "string")
  const facts = factsOf(isLink ? rest : { name: name ?? null, ...rest })
  return (
    <TwoLines below={facts.length > 0 && <Details facts={facts} />}>
      {isLink ? (
        <a className="link" href={href([section, id])}>
          {typeof name === "string" && <code>{name}</code>} #{id}
        </a>
      ) : (
        (tenantName ?? words(target))
      )}
      {typeof on === "boolean" && ` → ${on ? common.on : common.off}`}
    </TwoLines>
  )
}
