import { call } from "../../api/client.ts"
import { useTypeTitle } from "../../api/names.ts"
import type { Answer } from "../../api/routes.ts"
import { Meter } from "../../charts/meter.tsx"
import { labelOf, useLocalize, useText } from "../../i18n/catalog.ts"
import { Toggle } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { Code } from "../../ui/code.tsx"
import { Card, TwoLines } from "../../ui/layout.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { overviewText } from "./text.ts"

type Overview = Answer<"GET /overview">

export function Workers({ workers, crontab }: { workers: Overview["workers"]; crontab: string | undefined }) {
  const titleOf = useTypeTitle()
  const text = useText(overviewText)
  if (workers.length === 0) {
    return (
      <Card title={text.workers}>
        <div className="stack tight">
          <p className="muted">{text.noWorkers}</p>
          {crontab && <Code>{crontab}</Code>}
        </div>
      </Card>
    )
  }
  return (
    <Card title={text.workers} flush>
      <ul className="items">
        {workers.map(({ id, name, mode, suspect, running, concurrency, types, startedAt }) => {
          // A worker also holds the few jobs that it is about to start.
          const used = Math.min(running, concurrency)
          return (
            <li key={id}>
              <div className="stack tight">
                <div className="row">
                  <strong>{name}</strong>
                  {mode === "pass" && <Badge>{text.pass}</Badge>}
                  {suspect && <Badge tone="bad">{text.silent}</Badge>}
                  <span className="muted small push">{text.slotsInUse(used, concurrency)}</span>
                </div>
                <Meter label={name} total={concurrency} parts={[["busy", used]]} />
                <p className="muted small">
                  #{id} · <span title={types.map(titleOf).join(", ")}>{text.workerTypes(types.length)}</span> ·{" "}
                  {text.started} <RelativeTime at={startedAt} />
                </p>
              </div>
            </li>
          )
        })}
      </ul>
    </Card>
  )
}

export function Breakers({ breakers }: { breakers: Overview["breakers"] }) {
  const localize = useLocalize()
  const text = useText(overviewText)
  if (breakers.length === 0) {
    return (
      <Card title={text.breakers}>
        <p className="muted">{text.noBreakers}</p>
      </Card>
    )
  }
  return (
    <Card title={text.breakers} flush>
      <ul className="items">
        {breakers.map(({ name, open, failures, probeAt, lastError, localizedError }) => (
          <li key={name}>
            <div>
              <TwoLines
                below={
                  failures > 0 &&
                  [text.failuresInRow(failures), localize(localizedError ?? lastError)].filter(Boolean).join(": ")
                }
              >
                <strong>{name}</strong>
              </TwoLines>
              {open && probeAt && (
                <p className="muted small">
                  {text.nextProbe} <RelativeTime at={probeAt} />
                </p>
              )}
            </div>
            <Badge tone={open ? "bad" : "good"}>{open ? text.open : text.closed}</Badge>
          </li>
        ))}
      </ul>
    </Card>
  )
}

export function Switches({ switches }: { switches: Overview["switches"] }) {
  const text = useText(overviewText)
  const nameOf = (name: string) => labelOf(text.switchNames, name)
  const stopsEverything = { title: text.stopTitle, warning: text.stopWarning, submitLabel: text.stop }
  const set = (name: string) => async (on: boolean) => {
    await call("PUT /switches/:name", { params: { name }, body: { on } })
    return { message: text.switched(nameOf(name), on) }
  }
  return (
    <Card title={text.switches} flush>
      <ul className="items">
        {switches.map(({ name, on }) => (
          <li key={name}>
            <TwoLines below={Object.hasOwn(text.switchHints, name) && labelOf(text.switchHints, name)}>
              <strong>{nameOf(name)}</strong>
            </TwoLines>
            <Toggle
              label={nameOf(name)}
              on={on}
              action={set(name)}
              confirm={name === (on ? "master" : "maintenance") ? stopsEverything : undefined}
            />
          </li>
        ))}
      </ul>
    </Card>
  )
}
