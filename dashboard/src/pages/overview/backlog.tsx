import { Blocks, CirclePause, CirclePlay } from "lucide-react"
import { useState } from "react"
import { call } from "../../api/client.ts"
import { useTenantName, useTypeTitle } from "../../api/names.ts"
import type { Answer } from "../../api/routes.ts"
import { useCanAct } from "../../api/session.ts"
import { Meter } from "../../charts/meter.tsx"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { href } from "../../lib/address.ts"
import { ActionButton } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { Button } from "../../ui/button.tsx"
import { Empty } from "../../ui/empty.tsx"
import { Card } from "../../ui/layout.tsx"
import { stateText } from "../../ui/state.tsx"
import { Table } from "../../ui/table.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { overviewText } from "./text.ts"

type Overview = Answer<"GET /overview">
type Row = Omit<Overview["tenants"][number], "tenant"> & {
  name: string
  workers?: number
  concurrency?: number | null
  inUse?: boolean
}

const firstHandler = `handlers:
  hello:
    command: ["echo", "Hello"]`

const sizeOf = ({ blocked, scheduled, ready, running }: Row) => blocked + scheduled + ready + running

/** By name, not by size: rows that swapped at each refresh would put another one under the pointer. */
const byName = (a: Row, b: Row) => a.name.localeCompare(b.name)

const isActive = (row: Row) => sizeOf(row) > 0 || row.paused

/** Up to this many types that are in use stay in the table while idle, so that it does not jump about. */
const STEADY_ROWS = 8

export function TypeBacklog({ types }: { types: Overview["types"] }) {
  const text = useText(overviewText)
  const [showAll, setShowAll] = useState(false)
  // With more, eight idle types would push the busy ones out of sight.
  const busyFirst = types.filter(({ inUse }) => inUse).length > STEADY_ROWS
  const rank = (row: Row) => (busyFirst && isActive(row) ? 2 : Number(row.inUse))
  const rows = types.map((row) => ({ ...row, name: row.type })).toSorted((a, b) => rank(b) - rank(a) || byName(a, b))
  const noneInUse = !rows.some(({ inUse }) => inUse)
  const usual = rows.filter((row, index) => isActive(row) || (index < STEADY_ROWS && (row.inUse || noneInUse)))
  const idle = rows.length - usual.length
  return (
    <Card
      title={text.byType}
      flush
      aside={
        idle > 0 && (
          <Button
            label={showAll ? text.hideIdle : text.showIdle(idle)}
            variant="quiet"
            onClick={() => setShowAll(!showAll)}
          />
        )
      }
    >
      {rows.length === 0 ? (
        <Empty icon={Blocks} title={text.noTypes} hint={text.noTypesHint} example={firstHandler} />
      ) : (
        <BacklogTable kind="type" label={text.byType} rows={showAll ? rows : usual} />
      )}
    </Card>
  )
}

export function TenantBacklog({ tenants }: { tenants: Overview["tenants"] }) {
  const text = useText(overviewText)
  const rows = tenants.map((row) => ({ ...row, name: row.tenant })).toSorted(byName)
  return (
    <Card
      title={text.byTenant}
      flush={rows.length > 0}
      aside={
        <a className="link small" href={href(["tenants"])}>
          {text.allTenants}
        </a>
      }
    >
      {rows.length === 0 ? (
        <p className="muted">{text.noTenantBacklog}</p>
      ) : (
        <BacklogTable kind="tenant" label={text.byTenant} rows={rows} />
      )}
    </Card>
  )
}

function BacklogTable({ kind, label, rows }: { kind: "type" | "tenant"; label: string; rows: readonly Row[] }) {
  const titleOf = useTypeTitle()
  const text = useText(overviewText)
  const common = useText(commonText)
  const states = useText(stateText)
  const format = useFormat()
  const largest = Math.max(...rows.map(sizeOf))
  const count = (row: Row, state: "blocked" | "scheduled" | "ready" | "running") =>
    row[state] === 0 ? null : (
      <a href={href(["jobs"], { [kind]: row.name, state })}>
        {row.approximate && state !== "running" ? `≈${format.compact(row[state])}` : format.number(row[state])}
        {state === "running" && row.concurrency ? <span className="muted"> / {row.concurrency}</span> : null}
      </a>
    )
  return (
    <Table
      label={label}
      rows={rows}
      rowKey={({ name }) => name}
      columns={[
        {
          name: common[kind],
          kind: "main",
          cell: (row) => (
            <div className="row">
              <strong>
                {kind === "tenant" ? (
                  <Tenant id={row.name} />
                ) : (
                  <a href={href(["jobs"], { type: row.name })}>{titleOf(row.name)}</a>
                )}
              </strong>
              {row.paused && <Badge tone="warn">{text.paused}</Badge>}
              {row.workers === 0 && row.ready > 0 && <Badge tone="bad">{text.noHandler}</Badge>}
            </div>
          ),
        },
        {
          name: label,
          head: <span className="unseen">{label}</span>,
          kind: "bar",
          cell: (row) =>
            sizeOf(row) === 0 ? (
              <span className="muted small">{text.idle}</span>
            ) : (
              <Meter
                label={kind === "type" ? titleOf(row.name) : label}
                total={largest}
                parts={[
                  ["busy", row.running],
                  ["accent", row.ready],
                  ["neutral", row.scheduled + row.blocked],
                ]}
              />
            ),
        },
        { name: states.running, kind: "number", cell: (row) => count(row, "running") },
        { name: states.ready, kind: "number", cell: (row) => count(row, "ready") },
        { name: states.scheduled, kind: "number", cell: (row) => count(row, "scheduled") },
        rows.some(({ blocked }) => blocked > 0) && {
          name: states.blocked,
          kind: "number",
          cell: (row) => count(row, "blocked"),
        },
        {
          name: text.oldest,
          kind: "number",
          cell: ({ oldestWaitMs }) => (oldestWaitMs === null ? null : format.duration(oldestWaitMs)),
        },
        useCanAct() && {
          name: common.actions,
          kind: "action",
          cell: ({ name, paused }) => <PauseButton kind={kind} id={name} paused={paused} />,
        },
      ]}
    />
  )
}

function PauseButton({ kind, id, paused }: { kind: "type" | "tenant"; id: string; paused: boolean }) {
  const text = useText(overviewText)
  const titleOf = useTypeTitle()
  const name = useTenantName(kind === "tenant" ? id : null) ?? (kind === "type" ? titleOf(id) : id)
  const flip = async () => {
    await call(paused ? "DELETE /pauses/:kind/:name" : "PUT /pauses/:kind/:name", { params: { kind, name: id } })
    return { message: paused ? text.nowResumed(name) : text.nowPaused(name) }
  }
  return (
    <ActionButton
      label={paused ? text.resume(name) : text.pause(name)}
      icon={paused ? CirclePlay : CirclePause}
      iconOnly
      variant="quiet"
      action={flip}
    />
  )
}
