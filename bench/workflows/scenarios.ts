import { loadAndDrain } from "../queue/drive.ts"
import type { Scenario, Template } from "../scenario.ts"
import { built } from "../support/built.ts"
import { startChild } from "../support/child.ts"
import { query, queryNumber, serverCpu } from "../support/database.ts"
import { until } from "../support/time.ts"
import type { engines } from "./engines.ts"
import type { WorkflowMethods } from "./workflow-process.ts"

const threeSteps = (name: string, label: string, awaited: boolean): Scenario => ({
  name: `workflows-${name}`,
  title: `Workflows of three steps, ${label}`,
  method:
    "100 callers start 1,000 workflows of three steps that do nothing, after 100 to warm up. " +
    (awaited ? "Each awaits the result before it starts the next. " : "None awaits a result until all have run. ") +
    "One process both starts and runs them. cronqueue has 100 slots; the others have no such limit.",
  contenders: ["cronqueue", "effect-cluster", "dbos"],
  rounds: 2,
  async measure(trial) {
    const url = await trial.database()
    const child = startChild<WorkflowMethods>(new URL("workflow-process.ts", import.meta.url))
    trial.defer(() => child.kill())
    await child.call.open(trial.contender as keyof typeof engines, url)
    await child.call.run(trial.size(100), awaited)
    await query(url, "analyze")
    const workflows = trial.size(1000)
    const serverCpuBefore = await serverCpu(url)
    const { ms, cpuMs } = await child.call.run(workflows, awaited)
    return {
      "rate (workflows/s)": (workflows * 1000) / ms,
      "Node CPU a workflow (ms)": cpuMs / workflows,
      "PostgreSQL CPU a workflow (ms)": ((await serverCpu(url)) - serverCpuBefore) / 1000 / workflows,
    }
  },
})

/** Executions that have really run, and wait for a signal. */
const waitingExecutions = (executions: number): Template => ({
  name: `executions_${executions}`,
  async load(url) {
    const { Effect, Layer, ManagedRuntime, Schema } = await import("effect")
    const { DurableDeferred, Workflow } = await import("effect/workflow")
    const { Database, Engine } = await built()
    const { Workflows } = await built<typeof import("../../src/workflow.ts")>("workflow.js")
    const Wait = Workflow.make("Wait", { payload: { n: Schema.Int }, idempotencyKey: ({ n }) => `${n}` })
    const Go = DurableDeferred.make("go")
    const app = Layer.provide(
      Wait.toLayer(() => DurableDeferred.await(Go)),
      Workflows.layer,
    )
    const runtime = ManagedRuntime.make(Layer.provide(Engine.layer(app, { concurrency: 200 }), Database.postgres(url)))
    try {
      await runtime.runPromise(Effect.void)
      // One statement, because a call for each would take longer than all the rest.
      const start =
        "select count(cronqueue.start_execution('Wait', md5(n::text), '', jsonb_build_object('n', n), null, null)) from generate_series(1, $1) n"
      await query(url, start, [executions])
      const waiting = "select count(*) from cronqueue.execution where state = 'waiting'"
      if (!(await until(async () => (await queryNumber(url, waiting)) === executions, 300_000, 1000)))
        throw new Error("Not every execution was waiting within 5 minutes.")
    } finally {
      await runtime.dispose()
    }
    await query(url, "vacuum analyze")
    await query(url, "checkpoint")
  },
})

const drainBeside = (name: string, label: string, full: number): Scenario => ({
  name: `waiting-${name}`,
  variant: { of: "waiting", label },
  title: "The drain beside 100,000 waiting executions",
  method: "The drain of 100,000 plain jobs, alone and beside 100,000 executions that have run and wait for a signal.",
  async measure(trial) {
    const executions = full && trial.size(full)
    const url = await trial.database(waitingExecutions(executions))
    const { figures } = await loadAndDrain(trial, url, { jobs: trial.size(100_000) })
    const waiting = await queryNumber(url, "select count(*) from cronqueue.execution where state = 'waiting'")
    if (waiting !== executions) throw new Error(`${waiting} of ${executions} executions still wait.`)
    return figures
  },
})

export const workflows: readonly Scenario[] = [
  threeSteps("awaited", "each awaited", true),
  threeSteps("started", "only started", false),
  drainBeside("none", "none", 0),
  drainBeside("executions", "100,000 waiting", 100_000),
]
