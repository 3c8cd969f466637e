import { Effect } from "effect"
import { isWorkflowType, type StepKind } from "../../domain/workflows.ts"
import { Cronqueue } from "../cronqueue.ts"
import { plural, reason, timeText } from "./views/reasons.ts"
import type { Reason } from "./views/why.ts"

interface Wait {
  readonly id: string
  readonly kind: StepKind | null
  readonly name: string
  readonly dueAt: Date | null
  readonly note: string | null
  readonly childId: string | null
}

const mostSignals = 20

const forSignal = ({ id, name, note }: Wait) =>
  reason(
    "awaiting_signal",
    `It is waiting for the signal "${name}".${note === null ? "" : ` One came, and was turned down: ${note}`}`,
    `Send it with \`cronqueue workflows signal ${id} ${/^[\w./:-]+$/.test(name) ? name : "NAME"}\`, with \`--value JSON\` if it carries one.`,
    { id, name, note },
  )

const forTimer = ({ name, dueAt: at }: Wait) =>
  at === null
    ? []
    : reason("awaiting_timer", `Its timer "${name}" ends at ${timeText(at)}.`, "It goes on by itself then.", {
        name,
        at,
      })

const forChildren = (children: ReadonlyArray<Wait>) =>
  children.slice(0, 1).map(({ name, childId }) => {
    const count = children.length
    return reason(
      "awaiting_children",
      `It is waiting for ${plural(count, "child execution")}. The first is ${childId}, of "${name}".`,
      `See what holds that one with \`cronqueue why ${childId}\`.`,
      { count, name, childId },
    )
  })

/** What the execution that a job runs is waiting for. Undefined for any other job. */
export const whyExecutionWaits = Effect.fnUntraced(function* (job: { readonly id: number; readonly type: string }) {
  if (!isWorkflowType(job.type)) return undefined
  const { sql } = yield* Cronqueue
  const waits = yield* sql<Wait>`
    select e.id, kind, name, due_at as "dueAt", note, (select id from cronqueue.execution where seq = s.child) as "childId"
    from cronqueue.execution e
      left join cronqueue.execution_step s on s.execution = e.seq and s.key = any(e.awaiting) and s.exit is null
    where e.job_id = ${job.id}::bigint and e.state = 'waiting' order by due_at, s.seq`
  if (waits.length === 0) return undefined
  const of = (kind: StepKind) => waits.filter((wait) => wait.kind === kind)
  const reasons = [
    ...of("signal").slice(0, mostSignals).map(forSignal),
    ...of("timer").slice(0, 1).flatMap(forTimer),
    ...forChildren(of("child")),
  ]
  if (reasons.length > 0) return reasons
  return [reason("suspended", "Its workflow has suspended itself.", "Call the workflow's `resume` with its id.")]
})

export const whyExecutionEnded = (execution: {
  readonly id: string
  readonly state: string
  readonly error: string | null
  readonly finishedAt: Date | null
}): Reason => {
  const { id, state, error, finishedAt: at } = execution
  const retry = `\`cronqueue workflows retry ${id}\``
  if (at === null) {
    const remedy = `Fix the cause, then run ${retry}: it goes on from where it stopped.`
    return reason("execution_halted", `It has halted, and nothing was compensated: ${error}`, remedy, { id, error })
  }
  if (state === "succeeded") return reason("succeeded", `It succeeded at ${timeText(at)}.`, null, { at })
  const facts = { id, at, error }
  return state === "failed"
    ? reason("execution_failed", `It failed at ${timeText(at)}: ${error}`, `Fix the cause, then run ${retry}.`, facts)
    : reason("execution_cancelled", `It was cancelled at ${timeText(at)}.`, `To run it again: ${retry}.`, facts)
}
