import { setTimeout as sleep } from "node:timers/promises"
import { query } from "../support/database.ts"
import { now, until, within } from "../support/time.ts"
import { databaseFaults } from "./database-faults.ts"
import type { Severance } from "./proxy.ts"
import type { Random } from "./random.ts"
import type { Worker } from "./worker.ts"
import type { World } from "./world.ts"

/** Returns when the fault has ended. */
type Fault = (world: World, victim: Worker, random: Random) => Promise<unknown>

/** A fault that never struck would prove nothing. */
async function mustHappen(ms: number, what: string, event: Promise<unknown>): Promise<void> {
  const happened = event.then(() => true)
  if (!(await within(ms, happened))) throw new Error(`Waited ${ms / 1000} s in vain for ${what}.`)
}

/** Stops the worker with SIGSTOP at a moment when it holds jobs of this type, and gives the ids of all that it holds. */
export async function stopWhileHolding(world: World, { child, name }: Worker, type: string): Promise<number[]> {
  const holdings = "select job_id::float8 as id, type from chaos.claim where process = $1 and held_until is null"
  let held: { id: number; type: string }[] = []
  const caught = async () => {
    child.process.kill("SIGSTOP")
    held = await query<(typeof held)[number]>(world.server.url, holdings, [name]).catch(() => [])
    return held.some((job) => job.type === type) || !child.process.kill("SIGCONT")
  }
  if (!(await until(caught, 40_000, 200))) throw new Error(`${name} held no ${type} job in 40 s.`)
  return held.map(({ id }) => id)
}

/** The worker wakes at the worst moment: just after another has taken over its jobs. */
const freeze: Fault = (world, victim) =>
  victim.inTurn(() =>
    victim.strike({ halted: true }, async () => {
      await stopWhileHolding(world, victim, "plain")
      const revoked = `select where not exists (select from cronqueue.worker where name = $1)`
      // With every worker struck there is no one to revoke it, and the freeze just ends.
      await world.untilRow("its revocation", 28_000, revoked, [victim.name]).catch(() => {})
      victim.child.process.kill("SIGCONT")
    }),
  )

const afterCommits =
  (how: Severance): Fault =>
  (world, victim) =>
    victim.inTurn(async () => {
      const statements = { "a claim": /"blocks":\[\{/, "a finish": /cronqueue\.store_outcomes/, "a COMMIT": /COMMIT/ }
      const sever = async () => {
        for (const [what, marker] of Object.entries(statements)) {
          await mustHappen(60_000, `${what} by ${victim.name}`, victim.proxy.severAfterCommit(marker, how))
        }
      }
      if (how === "hang") return victim.strike({ halted: false }, sever)
      await sever()
      // A prepared statement's text is sent only once, so an enqueue is known by its type's defaults.
      await mustHappen(30_000, "an enqueue", world.producerProxy.severAfterCommit(/\{"priority":/, "cut"))
    })

export const faults = {
  kill: (world, victim) =>
    victim.inTurn(async () => {
      await stopWhileHolding(world, victim, "plain")
      await victim.kill()
      await victim.start()
    }),

  freeze,

  block: (_, victim) =>
    victim.inTurn(() =>
      victim.strike({ halted: true }, () =>
        mustHappen(80_000, "a handler to block", victim.child.call.blockEventLoop(28_000)),
      ),
    ),

  restart: (world, _, random) => world.onServer((server) => server.restart(random.between(0, 3000))),

  crash: (world, _, random) => world.onServer((server) => server.crash(random.between(0, 3000))),

  async cut(world, _, random) {
    for (let cuts = 0; cuts < 4; cuts++) {
      for (const proxy of [world.producerProxy, ...world.workers.map((worker) => worker.proxy)]) proxy.severAll("cut")
      await sleep(random.between(50, 1500))
    }
  },

  /** Nothing gets through for longer than the lease. Then the old traffic arrives late, or its connections stay dead. */
  hang: (_, victim, random) =>
    victim.inTurn(() =>
      victim.strike({ halted: false }, async () => {
        victim.proxy.partition()
        await sleep(random.between(24_000, 27_000))
        if (random.chance(0.5)) victim.proxy.severAll("hang")
        victim.proxy.heal()
      }),
    ),

  "cut-after-commit": afterCommits("cut"),

  "hang-after-commit": afterCommits("hang"),

  /** Its worker has a short lease, or six deaths would take two minutes. That worker runs the other jobs too. */
  async poison(world) {
    const worker = await world.addWorker({ poisoned: true, leaseMs: 3000 })
    await enqueueDespiteFaults(world, "poison", 1)
    const unfinished = () =>
      query(world.server.url, "select from cronqueue.job where type = 'poison'").then(
        (rows) => rows.length > 0,
        () => true,
      )
    for (const deadline = now() + 150_000; (await unfinished()) && now() < deadline; await sleep(500)) {
      if (!worker.isAlive) await worker.start()
    }
    await worker.kill()
  },

  /** Jobs of a type that only the new code knows arrive before any worker has it. */
  async deploy(world) {
    await enqueueDespiteFaults(world, "novel", 10)
    await sleep(2000)
    for (const worker of world.workers.slice(0, 3)) {
      await worker.inTurn(async () => {
        await mustHappen(40_000, `${worker.name} to shut down`, worker.terminate())
        await worker.start({ upgraded: true })
      })
    }
  },

  ...databaseFaults,
} satisfies Record<string, Fault>

export type FaultName = keyof typeof faults

async function enqueueDespiteFaults({ producer }: World, type: "poison" | "novel", count: number): Promise<void> {
  const accepted = () =>
    producer.call.enqueue(type, count, 100, 300).then(
      () => true,
      () => false,
    )
  if (!(await until(accepted, 30_000, 500))) throw new Error(`No ${type} job was accepted in 30 s.`)
}
