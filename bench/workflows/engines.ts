import type { Layer as LayerType } from "effect"
import type { WorkflowEngine } from "effect/workflow/WorkflowEngine"
import { built } from "../support/built.ts"

/** One engine with a workflow of three steps. Each step calls `onStep` and adds one, and the workflow gives the sum. */
export interface Engine {
  start(n: number): Promise<unknown>
  /** Starts it unless it has been, and waits for its result. */
  result(n: number): Promise<number>
}

export type OpenEngine = (url: string, onStep: () => void) => Promise<Engine>

export const inFlight = 100
const connections = 25
const steps = ["first", "second", "third"]

async function onEffect(
  onStep: () => void,
  withEngine: (workflow: LayerType.Layer<never, never, WorkflowEngine>) => LayerType.Layer<WorkflowEngine, unknown>,
): Promise<Engine> {
  const { Effect, ManagedRuntime, Schema } = await import("effect")
  const { Activity, Workflow } = await import("effect/workflow")
  const Three = Workflow.make("Three", {
    payload: { n: Schema.Int },
    success: Schema.Int,
    idempotencyKey: ({ n }) => `${n}`,
  })
  const code = Three.toLayer(
    Effect.fnUntraced(function* ({ n }) {
      for (const name of steps) {
        n = yield* Activity.make({ name, success: Schema.Int, execute: Effect.as(Effect.sync(onStep), n + 1) })
      }
      return n
    }),
  )
  const runtime = ManagedRuntime.make(withEngine(code))
  await runtime.runPromise(Effect.void)
  return {
    start: (n) => runtime.runPromise(Three.execute({ n }, { discard: true })),
    result: (n) => runtime.runPromise(Three.execute({ n })),
  }
}

const cronqueue: OpenEngine = async (url, onStep) => {
  const { Layer } = await import("effect")
  const { Database, Engine } = await built()
  const { Workflows } = await built<typeof import("../../src/workflow.ts")>("workflow.js")
  return onEffect(onStep, (code) =>
    Engine.layer(Layer.provideMerge(code, Workflows.layer), { concurrency: inFlight }).pipe(
      Layer.provide(Database.postgres(url)),
    ),
  )
}

const effectCluster: OpenEngine = async (url, onStep) => {
  const { Layer, Redacted } = await import("effect")
  const { ClusterWorkflowEngine, SingleRunner } = await import("effect/cluster")
  const NodeCrypto = await import("@effect/platform-node/NodeCrypto")
  const { PgClient } = await import("@effect/sql-pg")
  const shardingConfig = { simulateRemoteSerialization: false }
  return onEffect(onStep, (code) =>
    Layer.provideMerge(code, ClusterWorkflowEngine.layer).pipe(
      Layer.provide(SingleRunner.layer({ shardingConfig })),
      Layer.provide([PgClient.layer({ url: Redacted.make(url), maxConnections: connections }), NodeCrypto.layerDigest]),
    ),
  )
}

const dbos: OpenEngine = async (url, onStep) => {
  const { DBOS } = await import("@dbos-inc/dbos-sdk")
  const three = DBOS.registerWorkflow(
    async (n: number) => {
      for (const name of steps) n = await DBOS.runStep(async () => (onStep(), n + 1), { name })
      return n
    },
    { name: "Three" },
  )
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: url, systemDatabasePoolSize: connections, logLevel: "error" })
  await DBOS.launch()
  const start = (n: number) => DBOS.startWorkflow(three, { workflowID: `three-${n}` })(n)
  return { start, result: async (n) => (await start(n)).getResult() }
}

/** Each loads its library only when called, so that a process holds one engine's code and no other's. */
export const engines = { cronqueue, "effect-cluster": effectCluster, dbos }
