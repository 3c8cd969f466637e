import { Duration } from "effect"
import { inLocale } from "../../domain/text.ts"
import { timeText } from "./views/reasons.ts"
import type { Status } from "./views/status.ts"
import type { Reason } from "./views/why.ts"

const durationText = (millis: number) =>
  Duration.format(Duration.seconds(Math.round(millis / 1000))).replace(/^0$/, "0s")

const table = (rows: ReadonlyArray<ReadonlyArray<string>>) => {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0))
  const widths = rows[0]?.map((_, column) => width(column)) ?? []
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  )
}

// Names and errors are users' text: a control character in one must not forge a line or steer a terminal.
const printable = (line: string) => line.replaceAll(/\p{Cc}+/gu, " ")

const section = (title: string, lines: ReadonlyArray<string>) =>
  lines.length === 0 ? [] : ["", title, ...lines.map((line) => `  ${line}`)]

const reasonLines = ({ message, remedy }: Reason) => [`- ${message}`, ...(remedy === null ? [] : [`  ${remedy}`])]

const engineLines = ({ now, heartbeatAt, lock, lastPass: pass, switches, pauses }: Status) => {
  const ago = (time: Date) => `${timeText(time)} (${durationText(Math.max(0, now.getTime() - time.getTime()))} ago)`
  return table([
    ["Heartbeat", heartbeatAt === null ? "never" : ago(heartbeatAt)],
    ["Pass lock", lock === null ? "free" : `held by worker ${lock.workerId} since ${ago(lock.since)}`],
    ...(pass === null
      ? []
      : [
          [
            "Last pass",
            `${pass.processed} processed, ${pass.succeeded} succeeded, ${pass.retried} retried, ${pass.failed} failed, ${pass.skipped} skipped`,
          ],
        ]),
    ["Switches", switches.map(({ name, on }) => `${name} ${on ? "on" : "off"}`).join(", ")],
    ...(pauses.length === 0 ? [] : [["Paused", pauses.map(({ kind, name }) => `${kind} ${name}`).join(", ")]]),
  ])
}

const workerLines = ({ workers }: Status) =>
  workers.length === 0
    ? ["none"]
    : table([
        ["NAME", "MODE", "HOLDS", "SLOTS", "SEEN"],
        ...workers.map((worker) => [
          worker.name,
          worker.mode,
          String(worker.running),
          String(worker.concurrency),
          timeText(worker.seenAt) + (worker.suspect ? " (silent)" : ""),
        ]),
      ])

const backlogLines = ({ backlog }: Status) => {
  if (backlog.length === 0) return ["empty"]
  const waiting = (["ready", "scheduled", "blocked"] as const).filter(
    (state) => state !== "blocked" || backlog.some(({ blocked }) => blocked > 0),
  )
  return table([
    ["TYPE", ...waiting.map((state) => state.toUpperCase()), "RUNNING", "OLDEST WAIT"],
    ...backlog.map((row) => [
      row.type,
      ...waiting.map((state) => (row.approximate && row[state] > 0 ? `~${row[state]}` : String(row[state]))),
      String(row.running),
      row.oldestWaitMs === null ? "-" : durationText(row.oldestWaitMs),
    ]),
  ])
}

/** Status as a page of plain text. */
export const statusText = (status: Status) =>
  [
    `cronqueue status at ${timeText(status.now)}: ${status.ok ? "OK" : "ERROR"}`,
    ...section("Problems", status.problems.flatMap(reasonLines)),
    ...section("Warnings", status.warnings.flatMap(reasonLines)),
    ...section("Engine", engineLines(status)),
    ...section("Workers", workerLines(status)),
    ...section("Backlog", backlogLines(status)),
    ...status.sections.flatMap(({ title, lines }) => section(inLocale(title, "en"), lines)),
    ...section("Crontab line, where `serve` does not run", [status.crontab]),
  ]
    .map(printable)
    .join("\n")
