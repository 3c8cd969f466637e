import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { cut } from "../../domain/text.ts"
import {
  type ExecutionDetail,
  ExecutionState,
  type ExecutionStep,
  type ExecutionSummary,
} from "../../services/workflows/views.ts"
import { WorkflowsApi } from "../http/api/workflows.ts"
import { jsonFlagValue } from "./job-input.ts"
import { jsonCell, whyText } from "./job-text.ts"
import { numberFlag, optional, textArgument, textFlag, toggleFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { details, print, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"
import { formatDuration, formatTime } from "./kit/time.ts"

const id = textArgument("id", "The execution's id")
const jsonFlag = (name: string, description: string) =>
  optional(textFlag(name, description).pipe(Flag.withMetavar("JSON")))

const stateText = ({ state, halted, cancelRequested }: ExecutionSummary) =>
  `${state}${halted ? " (halted)" : ""}${cancelRequested ? ", being cancelled" : ""}`

const waitsText = ({ waitingFor }: ExecutionSummary) =>
  [
    ...new Set(
      waitingFor.map(({ kind, name, dueAt }) => `${kind} ${name}${dueAt ? ` until ${formatTime(dueAt)}` : ""}`),
    ),
  ].join(", ") || null

const stepNote = ({ error, childId, state, dueAt, result }: ExecutionStep) =>
  error ?? childId ?? (state === "waiting" && dueAt ? `until ${formatTime(dueAt)}` : jsonCell(result))

const executionText = (execution: ExecutionDetail) => [
  details({
    Execution: execution.id,
    Workflow: execution.workflow,
    Tenant: execution.tenant,
    State: stateText(execution),
    "Waits for": waitsText(execution),
    Parent: execution.parentId,
    Job: execution.jobId,
    Started: execution.createdAt,
    Finished: execution.finishedAt,
    Payload: jsonCell(execution.payload),
    Result: jsonCell(execution.result),
    Error: execution.error,
  }),
  "",
  table(
    execution.steps,
    {
      step: ({ name, attempt }) => (attempt === 1 ? name : `${name} (attempt ${attempt})`),
      kind: (step) => step.kind,
      state: (step) => step.state,
      at: (step) => step.startedAt ?? step.finishedAt,
      took: ({ startedAt, finishedAt }) =>
        startedAt && finishedAt && formatDuration(Math.max(0, finishedAt.getTime() - startedAt.getTime())),
      note: stepNote,
    },
    "No steps yet.",
  ),
]

const start = Command.make(
  "start",
  {
    workflow: textArgument("name", "The workflow's name"),
    payload: jsonFlag("payload", "The payload; default {}"),
    tenant: optional(textFlag("tenant", "The tenant that it is for")),
  },
  Effect.fnUntraced(function* ({ workflow, payload: text, tenant }) {
    const payload = yield* jsonFlagValue("payload", text ?? "{}")
    const started = yield* (yield* apiClient(WorkflowsApi)).start({ payload: { workflow, payload, tenant } })
    yield* print(started, () =>
      started.duplicate
        ? `Execution ${started.id} has the same idempotency key, so nothing was started.`
        : `Started execution ${started.id}.`,
    )
  }),
).pipe(
  Command.withDescription("Start an execution of a workflow"),
  Command.withExamples([
    {
      command: `cronqueue workflows start Order --payload '{"orderId": "A-17"}' --tenant acme`,
      description: "One order",
    },
  ]),
)

const signal = Command.make(
  "signal",
  {
    id,
    name: textArgument("name", "The name of the DurableDeferred"),
    value: jsonFlag("value", "Its value; default none"),
  },
  Effect.fnUntraced(function* ({ id, name, value: text }) {
    const value = yield* jsonFlagValue("value", text ?? "null")
    const sent = yield* (yield* apiClient(WorkflowsApi)).signal({ params: { id }, payload: { name, value } })
    const said = {
      delivered: `Sent "${name}" to execution ${id}.`,
      kept: `Execution ${id} does not wait for "${name}" yet. The signal is kept until it does.`,
      duplicate: `Execution ${id} has had "${name}" already, and the first value stands.`,
    }
    yield* print(sent, () => said[sent.outcome])
  }),
).pipe(Command.withDescription("Send an execution a signal, also before it waits for it"))

const list = Command.make(
  "list",
  {
    filter: {
      state: optional(Flag.Literals("state", ExecutionState.literals).pipe(Flag.withDescription("Only in this state"))),
      workflow: optional(textFlag("workflow", "Only of this workflow")),
      tenant: optional(textFlag("tenant", "Only of this tenant")),
      search: optional(textFlag("search", "Only with this text in the id, payload or error")),
    },
    limit: numberFlag("limit", "The most to list; default 50").pipe(Flag.withDefault(50)),
  },
  Effect.fnUntraced(function* ({ filter, limit }) {
    const api = yield* apiClient(WorkflowsApi)
    const rows = yield* allPages((page) => api.list({ query: { ...filter, ...page } }), limit)
    const filtered = Object.values(filter).some((value) => value !== undefined)
    yield* print(rows, () => [
      table(
        rows,
        {
          id: (execution) => execution.id,
          workflow: (execution) => execution.workflow,
          tenant: (execution) => execution.tenant,
          state: stateText,
          started: (execution) => execution.createdAt,
          payload: (execution) => cut(execution.payloadPreview, 40),
          note: (execution) => execution.error ?? waitsText(execution),
        },
        filtered ? "No execution matches." : "No executions yet. Start one with: cronqueue workflows start NAME",
      ),
      ...(rows.length === limit ? [`These are the newest ${limit}. Raise --limit for more.`] : []),
    ])
  }),
).pipe(Command.withDescription("List executions, newest first"))

const show = Command.make(
  "show",
  { id },
  Effect.fnUntraced(function* (params) {
    const execution = yield* (yield* apiClient(WorkflowsApi)).get({ params })
    yield* print(execution, () => executionText(execution))
  }),
).pipe(Command.withDescription("Show an execution with its steps and result"))

const cancel = Command.make(
  "cancel",
  { id, atOnce: toggleFlag("no-compensation", "End it at once, and run no more of its code") },
  Effect.fnUntraced(function* ({ id, atOnce }) {
    const execution = yield* (yield* apiClient(WorkflowsApi)).cancel({ params: { id }, query: { compensate: !atOnce } })
    yield* print(execution, () =>
      execution.cancelRequested
        ? `Execution ${id} is being cancelled. It ends when its compensations have run.`
        : `Cancelled execution ${id}.`,
    )
  }),
).pipe(Command.withDescription("Cancel an execution and its children, and run their compensations"))

const retry = Command.make(
  "retry",
  { id, acceptChanges: toggleFlag("accept-changes", "Go on although the workflow's code no longer matches its steps") },
  Effect.fnUntraced(function* ({ id, acceptChanges }) {
    const execution = yield* (yield* apiClient(WorkflowsApi)).retry({ params: { id }, query: { acceptChanges } })
    yield* print(execution, () => `Execution ${id} runs again.`)
  }),
).pipe(
  Command.withDescription(
    "Run an execution again: from the step that failed or, if it was compensated, from the start",
  ),
)

export const workflows = Command.make("workflows").pipe(
  Command.withSubcommands([start, signal, list, show, cancel, retry]),
)

export const whyExecution = Effect.fnUntraced(function* (id: string) {
  const answer = yield* (yield* apiClient(WorkflowsApi)).why({ params: { id } })
  yield* print(answer, () => whyText(`Execution ${id}`, answer))
})
