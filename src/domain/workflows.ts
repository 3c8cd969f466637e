import { Data } from "effect"
import { isStorable } from "./text.ts"

/** An execution past one of these fails, and a signal past one is refused. */
export const workflowLimits = {
  steps: 10_000,
  /** Of one result or signal, as JSON. */
  valueBytes: 1024 * 1024,
  /** Of all the results that an execution has stored, which each of its runs reads. */
  historyBytes: 32 * 1024 * 1024,
  stepNameLength: 500,
} as const

const jobTypePrefix = "workflow:"

/** The type of the jobs that run a workflow's executions. */
export const jobTypeOf = (workflow: string) => jobTypePrefix + workflow

export const isWorkflowType = (type: string) => type.startsWith(jobTypePrefix)

export const stepKinds = ["activity", "signal", "timer", "race", "child", "change"] as const
export type StepKind = (typeof stepKinds)[number]

/** What a replay finds a stored step by. */
export interface StepIdentity {
  readonly key: string
  readonly kind: StepKind
  readonly name: string
}

/** Effect builds timers and races on deferreds, and tells them apart by the start of the name. */
const deferredKinds = [
  ["DurableClock/", "timer"],
  ["raceAll/", "race"],
] as const

export const deferredStep = (name: string): StepIdentity => {
  const [prefix, kind] = deferredKinds.find(([prefix]) => name.startsWith(prefix)) ?? ["", "signal"]
  return { key: `deferred:${name}`, kind, name: name.slice(prefix.length) }
}

export const stepNameProblem = (name: string): string | undefined => {
  if (name.length > workflowLimits.stepNameLength) {
    return `has a name of ${name.length} characters, and the limit is ${workflowLimits.stepNameLength}.`
  }
  return isStorable(name) ? undefined : "has a NUL or a broken character in its name. Remove it."
}

/** An execution was not started, or a signal was refused. Nothing was stored. */
export class InvalidWorkflowInput extends Data.TaggedError("InvalidWorkflowInput")<{
  readonly workflow: string
  /** The signal's name, where it was a signal. */
  readonly signal?: string | undefined
  readonly problem: string
  /** The validator's own error, where there is one. */
  readonly cause?: unknown
}> {
  override get message() {
    const quoted = (name: string) => JSON.stringify(name.slice(0, 200))
    const action = this.signal === undefined ? "start" : `send the signal ${quoted(this.signal)} to`
    return `Cannot ${action} the workflow ${quoted(this.workflow)}: ${this.problem}`
  }
}

/** No execution has this id. */
export class ExecutionNotFound extends Data.TaggedError("ExecutionNotFound")<{ readonly id: string }> {
  override get message() {
    return `There is no execution ${JSON.stringify(this.id.slice(0, 200))}. Check the id; finished executions are pruned after the retention period.`
  }
}

/** The execution's state does not allow a signal, a cancel or a retry. */
export class WrongExecutionState extends Data.TaggedError("WrongExecutionState")<{
  readonly id: string
  readonly state: string
  readonly action: "signal" | "cancel" | "retry"
}> {
  override get message() {
    return this.action === "retry"
      ? `Execution ${this.id} is in the state "${this.state}". Only one that has failed or was cancelled can be retried.`
      : `Execution ${this.id} has already ended as ${this.state}, so it is too late to ${this.action} it.`
  }
}
