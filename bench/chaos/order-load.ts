import { setTimeout as sleep } from "node:timers/promises"
import { type Cronqueue, type JobRequest, Jobs } from "cronqueue"
import { Effect, type ManagedRuntime } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { jobs } from "./jobs.ts"
import type { Journal } from "./journal.ts"
import { orderJobs } from "./order-jobs.ts"
import { inSequence, withParents } from "./order-tokens.ts"
import type { Random } from "./random.ts"

interface Producer {
  readonly client: ManagedRuntime.ManagedRuntime<Cronqueue | SqlClient, unknown>
  readonly journal: Journal
  readonly random: Random
  readonly isLoading: () => boolean
}

const { inLine, stumbling, dependant, orphan } = orderJobs
/** A sequence that a dead worker holds gathers a backlog, which has to be gone within the time for recovery. */
const sequenceLength = 8

/** Enqueues sequences and dependants from `lanes` callers at once, each resting about `restMs` between its rounds. */
export async function orderLoad({ client, journal, random, isLoading }: Producer, lanes: number, restMs: number) {
  let names = 0
  const nextName = (kind: string) => `${kind} ${names++}`

  /** A third of the calls are in a transaction that stays open a little. One that fails promised nothing. */
  async function enqueue(requests: readonly JobRequest[], tokens: readonly string[]) {
    const plainly = Jobs.enqueueMany(requests)
    const lingering = Effect.tap(plainly, Effect.sleep(random.between(0, 60)))
    const call = random.chance(1 / 3) ? SqlClient.use((sql) => sql.withTransaction(lingering)) : plainly
    const accepted = await client.runPromise(call).catch(() => [])
    accepted.forEach(({ id }, i) => journal.write({ event: "accepted", jobId: id, token: tokens[i] ?? "" }))
    return accepted.map(({ id }) => id)
  }

  /** Each job is enqueued at about the moment when the one before it ends. */
  async function sequenceOfJobs() {
    const sequence = nextName("sequence")
    for (let place = 0; place < sequenceLength && isLoading(); place++) {
      const [token, ms] = [inSequence(sequence, place), random.between(0, 120)]
      await enqueue([(random.chance(0.1) ? stumbling : inLine).request({ token, ms }, { sequence })], [token])
      await sleep(ms + random.between(0, 30))
    }
  }

  /** Likewise, each dependant is enqueued at about the moment when its parent ends. */
  async function chain() {
    let [name, ms] = [nextName("root"), random.between(0, 120)]
    let after = await enqueue([inLine.request({ token: name, ms })], [name])
    for (let links = 0; links < 4 && after.length > 0 && isLoading(); links++) {
      await sleep(ms + random.between(0, 30))
      const parent = name
      ;[name, ms] = [nextName("link"), random.between(0, 120)]
      const token = withParents(name, [parent])
      after = await enqueue([dependant.request({ token, ms }, { after })], [token])
    }
  }

  /** Parents of one length, which end together on several workers, a join in a sequence, and a branch that fails. */
  async function graph() {
    const [ms, sequence] = [random.between(100, 600), nextName("sequence")]
    const parents = Array.from({ length: 4 }, () => nextName("part"))
    const [doomed, skipped] = [nextName("doomed"), nextName("orphan")]
    const members = [
      ...parents.map((name) => ({ type: inLine, name, after: [] })),
      { type: dependant, name: inSequence(sequence, 0), after: parents, sequence },
      { type: inLine, name: inSequence(sequence, 1), after: [], sequence },
      { type: jobs.doomed, name: doomed, after: [] },
      { type: orphan, name: skipped, after: [doomed, ...parents] },
      { type: orphan, name: nextName("orphan"), after: [skipped] },
    ].map((job) => ({ ...job, token: job.after.length > 0 ? withParents(job.name, job.after) : job.name }))
    await enqueue(
      members.map(({ type, name, token, after, sequence }) =>
        type.request({ token, ms }, { ref: name, after, sequence }),
      ),
      members.map(({ token }) => token),
    )
  }

  const rounds = [sequenceOfJobs, chain, graph]
  await Promise.all(
    Array.from({ length: lanes }, async (_, lane) => {
      for (let round = lane; isLoading(); round++) {
        await rounds[round % rounds.length]?.()
        await sleep(random.between(0, 2 * restMs))
      }
    }),
  )
}
