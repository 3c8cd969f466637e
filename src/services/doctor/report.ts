import { Schema } from "effect"
import { messageOf } from "../../domain/failure.ts"
import { reason } from "../operations/views/reasons.ts"
import { Reason } from "../operations/views/why.ts"

/** One thing that the doctor found. A problem keeps the engine from working, and a warning is a risk. */
export const DoctorFinding = Schema.Struct({
  /** What was examined, such as `tls` or `privileges`. */
  check: Schema.String,
  level: Schema.Literals(["ok", "warning", "problem"]),
  ...Reason.fields,
}).annotate({ identifier: "DoctorFinding" })
export interface DoctorFinding extends Schema.Schema.Type<typeof DoctorFinding> {}

/** What the doctor found. It is `ok` unless a finding is a problem. */
export const DoctorReport = Schema.Struct({ ok: Schema.Boolean, findings: Schema.Array(DoctorFinding) }).annotate({
  identifier: "DoctorReport",
})
export interface DoctorReport extends Schema.Schema.Type<typeof DoctorReport> {}

/** A finding that does not yet know which check it belongs to. */
export type Verdict = Omit<DoctorFinding, "check">

const at =
  (level: DoctorFinding["level"]) =>
  (...args: Parameters<typeof reason>): Verdict =>
    Object.assign({ level }, reason(...args))

export const [fine, warning, problem] = [at("ok"), at("warning"), at("problem")]

/** The faults among these or, where there are none, the one verdict that says so. */
export const faultsOr = (whenNone: Verdict, candidates: ReadonlyArray<Verdict | false>): ReadonlyArray<Verdict> => {
  const faults = candidates.filter((candidate) => candidate !== false)
  return faults.length > 0 ? faults : [whenNone]
}

export const reportOf = (findings: ReadonlyArray<DoctorFinding>): DoctorReport => ({
  ok: findings.every(({ level }) => level !== "problem"),
  findings,
})

/** Adds an error that came up outside the checks. Its message has the remedy. */
export const withProblem = ({ findings }: DoctorReport, check: string, error: unknown): DoctorReport =>
  reportOf([...findings, { check, ...problem(`${check}_failed`, messageOf(error)) }])
