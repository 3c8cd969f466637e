import { setTimeout as sleep } from "node:timers/promises"
import { Array as Arr } from "effect"
import { query } from "../support/database.ts"
import { now, until } from "../support/time.ts"
import { databaseFaults } from "./database-faults.ts"
import { type FaultName, faults, stopWhileHolding } from "./faults.ts"
import { type Entry, entriesOf } from "./journal.ts"
import { type Random, randomFrom } from "./random.ts"
import { rules } from "./rules.ts"
import type { Worker, WorkerOptions } from "./worker.ts"
import { withWorkflows } from "./workflow-load.ts"
import { type Case, untilWorking, type World } from "./world.ts"

type Fleet = readonly [Worker, Worker, Worker]

/** Three workers whose clocks are right, two minutes ahead and two minutes behind. */
function startFleet(world: World, options: WorkerOptions = {}): Promise<Fleet> {
  const add = (skewMs: number) => world.addWorker({ ...options, skewMs })
  return Promise.all([add(0), add(120_000), add(-120_000)])
}

const unfinishedJobs = async ({ server }: World) =>
  (await query<{ id: number }>(server.url, "select id::float8 from cronqueue.job")).map(({ id }) => id)

/** Several faults that overlap. Recovery: every job that existed at their end has finished, and every worker is at work. */
async function playEpisode(world: World, fleet: Fleet, names: readonly FaultName[], random: Random): Promise<void> {
  const victims = random.shuffle(fleet)
  const unaimed = ["restart", "crash", "cut", "poison", "deploy", ...Object.keys(databaseFaults)]
  const aimed = names.filter((name) => !unaimed.includes(name))
  await Promise.all(
    names.map(async (name) => {
      const victim = victims[aimed.indexOf(name) % victims.length] ?? fleet[0]
      const own = randomFrom(random.between(0, 2 ** 30))
      await sleep(own.between(0, 4000))
      world.log(aimed.includes(name) ? `${name} begins on ${victim.name}` : `${name} begins`)
      await faults[name](world, victim, own)
      world.log(`${name} ends`)
    }),
  )
  const endedAt = now()
  const unfinished = await unfinishedJobs(world)
  await Promise.all([
    world.recover(names.join(" + "), endedAt, unfinished),
    ...fleet.map((worker) => untilWorking(world, worker, rules.recoveryMs)),
  ])
}

const underLoad = (name: string, pgBouncer: boolean, episodes: readonly (readonly FaultName[])[]): Case => ({
  name,
  pgBouncer,
  async play(world) {
    const random = randomFrom(name)
    const fleet = await startFleet(world, { schedules: true })
    // A source whose first read is cut off is read again only a minute later, which is longer than a case waits.
    await world.untilRow("the schedule to be seeded", 30_000, "select from cronqueue.schedule")
    await world.producer.call.startLoad()
    await withWorkflows(world, name, 1000, async () => {
      await sleep(2000)
      for (const names of episodes) await playEpisode(world, fleet, names, random)
    })
    await world.untilRow(
      "the schedule to keep time",
      15_000,
      "select from cronqueue.history where type = 'slot' and run_at > now() - interval '5 s'",
    )
  },
})

const faultNames = Object.keys(faults) as FaultName[]

/** Every fault once, dealt into episodes of four. Every third seed runs behind PgBouncer. */
export function seededCase(seed: number): Case {
  const dealt = randomFrom(seed).shuffle(faultNames)
  return underLoad(`seed ${seed}`, seed % 3 === 0, Arr.chunksOf(dealt, 4))
}

const drain: Case = {
  name: "drain",
  async play(world) {
    const finished = (jobs: number) =>
      world.untilRow(`${jobs} jobs to finish`, 60_000, "select from cronqueue.history offset $1 limit 1", [jobs])
    const [victim] = await startFleet(world)
    await world.producer.call.enqueue("plain", 20_000, 0, 40)
    await finished(4000)
    const held = await stopWhileHolding(world, victim, "plain")
    await victim.kill()
    const killedAt = now()
    await finished(10_000)
    await world.server.restart()
    await world.recover(`a SIGKILL with ${held.length} jobs held, and then a restart`, killedAt, held)
  },
}

const limits: Case = {
  name: "limits",
  async play(world) {
    const fleet = await startFleet(world)
    await world.producer.call.enqueue("limited", 200, 20, 250)
    await sleep(5000)
    const [holder] = await query<{ process: string }>(
      world.server.url,
      "select process from chaos.claim order by held_from desc limit 1",
    )
    const victim = fleet.find(({ name }) => name === holder?.process) ?? fleet[0]
    const held = await stopWhileHolding(world, victim, "limited")
    await victim.kill()
    await Promise.all([world.recover("a SIGKILL", now(), held), victim.start()])
  },
}

/** Sequences and dependants alone, at a rate that makes many of them race with the end of the job before them. */
const order: Case = {
  name: "order",
  async play(world) {
    const [victim] = await startFleet(world)
    await world.producer.call.startOrderLoad(9, 50)
    await sleep(8000)
    const held = await stopWhileHolding(world, victim, "in_line")
    await victim.kill()
    const killedAt = now()
    await Promise.all([victim.start(), world.server.restart()])
    await world.recover(`a SIGKILL with ${held.length} jobs held, and then a restart`, killedAt, held)
  },
}

/** Workflows alone, at a rate that makes many signals race with a suspension. */
const workflows: Case = {
  name: "workflows",
  async play(world) {
    const [victim] = await startFleet(world)
    await withWorkflows(world, "workflows", 100, async () => {
      await sleep(5000)
      await stopWhileHolding(world, victim, "workflow:Saga")
      await victim.kill()
      await Promise.all([victim.start(), world.server.restart()])
      await sleep(8000)
    })
  },
}

/** The checker's own test: with the fence cut out of the finishing function, it has to notice a late result. */
const unfenced: Case = {
  name: "unfenced",
  mustCatch: /late result/,
  async play(world) {
    const [finish] = await query<{ sql: string }>(
      world.server.url,
      "select pg_get_functiondef('cronqueue.write_history'::regproc) as sql",
    )
    const fence = / and \(v_worker is null or worker_id = v_worker [^\n]*/
    if (!finish || !fence.test(finish.sql)) throw new Error("The fence was not found in cronqueue.write_history.")
    await query(world.server.url, finish.sql.replace(fence, ""))

    const victim = await world.addWorker({ leaseMs: 4000 })
    const blocked = faults.block(world, victim)
    await sleep(500)
    await Promise.all([untilWorking(world, victim, 20_000), world.producer.call.enqueue("plain", 1, 5000, 5000)])
    await Promise.all([blocked, world.addWorker({ leaseMs: 4000 })])
  },
}

/** Keeps a few jobs from moving until `isOver` has seen enough of what status said meanwhile. */
const stall = (
  name: string,
  hold: (world: World, on: boolean) => Promise<unknown>,
  isOver: (reports: readonly Extract<Entry, { event: "status" }>[]) => boolean,
): Case => ({
  name,
  async play(world) {
    await Promise.all([world.addWorker({}), hold(world, true)])
    await world.producer.call.enqueue("plain", 3, 0, 0)
    const since = now()
    const reports = () => entriesOf(world.journal.read(), "status").filter(({ at }) => at > since)
    const ended = await until(() => isOver(reports()), 2.5 * rules.stallMs, 1000)
    await hold(world, false)
    if (!ended) throw new Error(`Status did not say what it should. Last it said ${JSON.stringify(reports().at(-1))}.`)
  },
})

/** A cause that the engine knows nothing of: a trigger quietly undoes every claim. Status has to notice all the same. */
const stalled = stall(
  "stalled",
  ({ server }, on) =>
    query(
      server.url,
      on
        ? `create function chaos.undo() returns trigger language plpgsql as 'begin return null; end';
           create trigger undo before update on cronqueue.job for each row execute function chaos.undo()`
        : "drop function chaos.undo cascade",
    ),
  (reports) => reports.some(({ problems }) => problems.includes("jobs_stalled")),
)

/** The checker's own test. It is not told of this pause, which status rightly takes for no fault, and has to object. */
const unreported: Case = {
  ...stall(
    "unreported",
    ({ producer }, on) => (on ? producer.call.pause("plain") : producer.call.resume("plain")),
    (reports) => {
      // Until the worker has started, status rightly says that there is none.
      const allOk = reports.slice(reports.findLastIndex(({ ok }) => !ok) + 1)
      return allOk.some(({ epochMs }) => epochMs - allOk[0]!.epochMs >= rules.stallMs)
    },
  ),
  mustCatch: /stood still .* while status said OK/,
}

/** These spend a minute waiting, and need next to no processor. */
export const waitingCases: readonly Case[] = [unfenced, stalled, unreported]

/** The short run, all at once: every fault, in four fixed episodes, and the cases with a purpose of their own. */
export const quickCases: readonly Case[] = [
  underLoad("processes", false, [["kill", "freeze", "restart", "promote"]]),
  underLoad("network", false, [["hang", "hang-after-commit", "cut-after-commit", "crash"]]),
  underLoad("handlers", false, [["block", "poison", "full-disk", "held-lock"]]),
  underLoad("pgbouncer", true, [["deploy", "cut", "kill", "read-only", "silence"]]),
  drain,
  limits,
  order,
  workflows,
  ...waitingCases,
]

/** Each fault alone, to look into a failure. */
export const singleFaultCases: readonly Case[] = faultNames.map((name) => underLoad(name, false, [[name]]))
