import { Effect } from "effect"
import { Command } from "effect/cli"
import type { DoctorReport } from "../../services/doctor/report.ts"
import { plural } from "../../services/operations/views/reasons.ts"
import { exitAsFailed } from "./kit/errors.ts"
import { Host } from "./kit/host.ts"
import { print } from "./kit/output.ts"

const labels = { ok: "ok", warning: "warning", problem: "PROBLEM" }

const reportText = ({ findings }: DoctorReport) => {
  const width = Math.max(...findings.map(({ check }) => check.length))
  const line = (label: string, check: string, text: string) => `${label.padEnd(7)}  ${check.padEnd(width)}  ${text}`
  const count = (level: string) => plural(findings.filter((finding) => finding.level === level).length, level)
  return [
    ...findings.flatMap(({ level, check, message, remedy }) => [
      line(labels[level], check, message),
      ...(remedy === null ? [] : [line("", "", remedy)]),
    ]),
    "",
    `${count("problem")}, ${count("warning")}.`,
  ]
}

export const doctor = Command.make(
  "doctor",
  {},
  Effect.fnUntraced(function* () {
    const report = yield* (yield* Host).doctor
    yield* print(report, () => reportText(report))
    if (!report.ok) yield* exitAsFailed
  }),
).pipe(
  Command.withDescription(
    "Check the database, the role, the pooler, the clock and the keys. It migrates nothing, and exits 1 on a problem.",
  ),
)
