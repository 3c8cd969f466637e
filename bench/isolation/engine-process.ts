// cronqueue in a process of its own, as a client or a worker. It has two types: "stuck", whose jobs wait or run until
// they are let go, and "probe", whose jobs have nothing to do with those and should never notice them.
import { EventEmitter, once } from "node:events"
import { Effect, Layer, ManagedRuntime, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { JobPolicy } from "../../src/index.ts"
import { built } from "../support/built.ts"
import { answerParent } from "../support/parent.ts"
import { now } from "../support/time.ts"

const { Batches, Database, Engine, Job, Switches } = await built()

const payload = Schema.Struct({ n: Schema.Number, holder: Schema.optional(Schema.String) })
const Probe = Job.make("probe", { payload })
const stuckType = (policy: JobPolicy) => Job.make("stuck", { ...policy, payload })
const clientOn = (url: string) => ManagedRuntime.make(Layer.provideMerge(Engine.client, Database.postgres(url)))

let Stuck: ReturnType<typeof stuckType>
let client: ReturnType<typeof clientOn>
let openTransaction: Promise<unknown> | undefined

const events = new EventEmitter()
const letGo = once(events, "let go")
const probeStarts = new Map<number, number>()
const runs = { probe: [] as number[], stuck: [] as number[] }

const methods = {
  /** Answers once the modules are loaded. */
  ready: () => true,

  /** Connects and migrates. `policy` is that of the stuck type. */
  async open(url: string, policy: JobPolicy = {}) {
    Stuck = stuckType(policy)
    client = clientOn(url)
    await client.runPromise(Effect.void)
  },

  async work(concurrency?: number) {
    const app = Layer.merge(
      Probe.toLayer(async ({ n }) => {
        probeStarts.set(n, now())
        runs.probe.push(n)
        events.emit(`probe ${n}`)
      }),
      Stuck.toLayer(async ({ n }) => {
        runs.stuck.push(n)
        // A rate holds jobs by itself. Those that it lets start must not fill the slots as well.
        if (Stuck.options.rate === undefined) await letGo
      }),
    )
    const host = Layer.succeed(SqlClient, await client.runPromise(Effect.service(SqlClient)))
    await ManagedRuntime.make(Layer.provide(Engine.layer(app, { concurrency }), host)).runPromise(Effect.void)
  },

  /** Spreads stuck jobs evenly over holders, which are tenants or values of the payload's `holder`. */
  async loadStuck(jobs: number, holders: number, by: "tenant" | "key" | undefined) {
    const perCall = 5000
    const jobOf = (n: number) => {
      const holder = `holder-${n % holders}`
      return { payload: by === "key" ? { n, holder } : { n }, tenant: by === "tenant" ? holder : undefined }
    }
    for (let sent = 0; sent < jobs; sent += perCall) {
      const some = Array.from({ length: Math.min(perCall, jobs - sent) }, (_, i) => jobOf(sent + i))
      await client.runPromise(Stuck.enqueueMany(some))
    }
  },

  pauseStuckType: () => client.runPromise(Switches.pause({ type: Stuck.name })),

  /** Gives the time of the call. */
  async enqueueProbes(from: number, count = 1) {
    const jobs = Array.from({ length: count }, (_, i) => ({ payload: { n: from + i }, tenant: "bystander" }))
    const at = now()
    await client.runPromise(Probe.enqueueMany(jobs))
    return at
  },

  /** Waits until the probe has started, and gives the time when it did. */
  async startOfProbe(n: number) {
    if (!probeStarts.has(n)) await once(events, `probe ${n}`)
    return probeStarts.get(n) ?? NaN
  },

  /** A batch of one stuck job. Gives its id. */
  async createBatch() {
    return (await client.runPromise(Batches.create({ name: "import", items: [Stuck.request({ n: 0 })] }))).id
  },

  /** Adds an item to the batch, in a transaction that stays open until `commit`. */
  async addItemAndStayOpen(batch: number) {
    const [added, committing] = [once(events, "added"), once(events, "commit")]
    const addAndWait = Effect.gen(function* () {
      yield* Stuck.enqueue({ n: 1 }, { batch })
      events.emit("added")
      yield* Effect.promise(() => committing)
    })
    openTransaction = client.runPromise(SqlClient.use((sql) => sql.withTransaction(addAndWait)))
    await Promise.race([added, openTransaction])
  },

  async commit() {
    events.emit("commit")
    await openTransaction
  },

  stateOfBatch: async (id: number) => (await client.runPromise(Batches.get(id))).state,
  letGo: () => events.emit("let go"),
  /** The number of each job that a handler was given. */
  runs: () => runs,
}

export type EngineMethods = typeof methods

answerParent(methods)
