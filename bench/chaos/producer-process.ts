// An application that enqueues, and writes down which jobs it was told had been accepted.
import { setTimeout as sleep } from "node:timers/promises"
import { Batches, Database, Engine, Migrations, Switches } from "cronqueue"
import { Effect, Layer, ManagedRuntime } from "effect"
import { answerParent } from "../support/parent.ts"
import { type JobName, jobs } from "./jobs.ts"
import { journalAt } from "./journal.ts"
import { orderLoad } from "./order-load.ts"
import { randomFrom } from "./random.ts"
import { rules } from "./rules.ts"

const { CHAOS_URL = "", CHAOS_JOURNAL = "", CHAOS_SEED = "" } = process.env
const journal = journalAt(CHAOS_JOURNAL)
const random = randomFrom(CHAOS_SEED)
const database = Layer.provideMerge(Migrations.layer(Migrations.engine), Database.postgres(CHAOS_URL))
const client = ManagedRuntime.make(Layer.provideMerge(Engine.client, database))

let tokens = 0
let loading = false
const inFlight = new Set<Promise<unknown>>()

const work = (shortestMs: number, longestMs: number) => ({
  token: `job ${tokens++}`,
  ms: random.between(shortestMs, longestMs),
})

async function enqueue(type: JobName, count: number, shortestMs: number, longestMs: number) {
  const requests = Array.from({ length: count }, () => ({
    payload: work(shortestMs, longestMs),
    tenant: `tenant-${random.between(1, 5)}`,
  }))
  const [only] = requests
  const accepted = await client.runPromise(
    only && count === 1
      ? Effect.map(jobs[type].enqueue(only.payload, { tenant: only.tenant }), (job) => [job])
      : jobs[type].enqueueMany(requests),
  )
  accepted.forEach(({ id }, i) =>
    journal.write({ event: "accepted", jobId: id, token: requests[i]?.payload.token ?? "" }),
  )
}

async function createBatch() {
  const token = `batch ${tokens++}`
  // Items of one length end together, on several workers.
  const ms = random.between(100, 1000)
  const special = [jobs.doomed, jobs.parent]
  const items = Array.from({ length: rules.batchItems }, (_, i) =>
    (special[i] ?? jobs.plain).request({ token: `${token}/${i}`, ms }),
  )
  const followUp = jobs.once.request({ token: `${token}/follow-up`, ms: 0 })
  const { id } = await client.runPromise(Batches.create({ name: token, items, followUp }))
  journal.write({ event: "batchAccepted", batchId: id, token })
}

/** About 12 jobs a second, some of them long enough that a fault always finds a worker in the middle of one. */
async function steadyLoad() {
  for (let tick = 0; loading; tick++) {
    const calls = [
      tick % 2 === 0 ? enqueue("plain", 1, 0, 200) : enqueue("plain", 2, 1000, 2500),
      ...(tick % 2 === 0 ? [enqueue("transfer", 2, 0, 1000)] : []),
      ...(tick % 4 === 3 ? [enqueue("gathered", 3, 0, 300)] : []),
      ...(tick % 4 === 1 ? [enqueue("flaky", 1, 0, 500), enqueue("once", 1, 500, 2000)] : []),
      ...(tick % 32 === 3 ? [enqueue("limited", 12, 20, 150)] : []),
      ...(tick % 16 === 7 ? [createBatch()] : []),
    ]
    // A call that fails promised nothing: its job may exist or not.
    const settled: Promise<unknown> = Promise.allSettled(calls).then(() => inFlight.delete(settled))
    inFlight.add(settled)
    await sleep(400)
  }
}

function startOrderLoad(lanes: number, restMs: number) {
  loading = true
  inFlight.add(
    orderLoad({ client, journal, random: randomFrom(`${CHAOS_SEED}/order`), isLoading: () => loading }, lanes, restMs),
  )
}

/** As an operator's monitoring would. */
async function watchStatus() {
  const verdict = Engine.status.pipe(
    Effect.timeout("10 seconds"),
    Effect.match({
      onSuccess: ({ ok, problems }) => ({ ok, problems: problems.map(({ code }) => code) }),
      onFailure: () => ({ ok: false, problems: [] }),
    }),
  )
  for (;;) {
    await sleep(3000)
    journal.write({ event: "status", ...(await client.runPromise(verdict)), epochMs: Date.now() })
  }
}

const methods = {
  connect: () => client.runPromise(Effect.void).then(() => void watchStatus()),
  pause: (type: JobName) => client.runPromise(Switches.pause({ type })),
  resume: (type: JobName) => client.runPromise(Switches.resume({ type })),
  enqueue,
  startLoad() {
    loading = true
    void steadyLoad()
    startOrderLoad(2, 2000)
  },
  startOrderLoad,
  async stopLoad() {
    loading = false
    await Promise.all(inFlight)
  },
}

export type ProducerMethods = typeof methods

answerParent(methods)
