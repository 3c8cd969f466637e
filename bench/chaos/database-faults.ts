import { setTimeout as sleep } from "node:timers/promises"
import { query } from "../support/database.ts"
import type { Random } from "./random.ts"
import type { World } from "./world.ts"

/** Spells that follow each other with no break would add up to more than a lease, which is a fault of another kind. */
const breakMs = 5000

/** A fault that every process meets at once. When it has ended, enqueues have to work again in time. */
const spell =
  (what: string, strike: (world: World, random: Random) => Promise<unknown>) =>
  (world: World, _victim: unknown, random: Random) =>
    world.onServer(async () => {
      await sleep(breakMs)
      await strike(world, random)
      await world.resume(what)
    })

const proxiesOf = (world: World) => [world.producerProxy, ...world.workers.map((worker) => worker.proxy)]

/** No connection is reset: each just hears nothing more. A statement that was on its way may or may not have run. */
function silenceAll(world: World): void {
  for (const proxy of proxiesOf(world)) proxy.severAll("hang")
  world.journal.write({ event: "silenced" })
}

export const databaseFaults = {
  /** The primary falls silent and stops, and its address then leads to the replica that was promoted in its place. */
  promote: spell("a failover", async (world) => {
    const primary = world.server
    const replica = await primary.startReplica()
    const streaming = "select from pg_stat_replication where state = 'streaming'"
    await world.untilRow("the replica to catch up", 30_000, streaming)
    for (const proxy of proxiesOf(world)) proxy.partition()
    silenceAll(world)
    // A clean shutdown hands the replica all that was committed. What a failover loses otherwise, no queue can keep.
    await primary.shutDown()
    await query(replica.url, "select pg_promote()")
    world.moveTo(replica)
    silenceAll(world)
    for (const proxy of proxiesOf(world)) proxy.heal()
    await primary.stop()
  }),

  silence: spell("silent connections", async (world) => silenceAll(world)),

  /** The sessions that are opened during the spell stay read-only after it, and nothing ends them. */
  "read-only": spell("a read-only spell", async ({ server }, random) => {
    const setReadOnly = (on: boolean) =>
      query(server.url, `begin read write; alter database postgres set default_transaction_read_only = ${on}; commit`)
    await setReadOnly(true)
    await query(
      server.url,
      "select pg_terminate_backend(pid) from pg_stat_activity where datname = 'postgres' and pid <> pg_backend_pid()",
    )
    await sleep(random.between(3000, 5000))
    await setReadOnly(false)
  }),

  /** Triggers raise PostgreSQL's own error for it, since a real small disk would need the right to mount one. */
  "full-disk": spell("a full disk", async ({ server }, random) => {
    await query(server.url, "insert into chaos.disk_is_full default values")
    await sleep(random.between(3000, 8000))
    await query(server.url, "delete from chaos.disk_is_full")
  }),

  /** As a migration or `vacuum full` would. It lasts long enough that the waiting statements are suspected of silence. */
  "held-lock": spell("a held lock", async ({ server }, random) => {
    const table = random.chance(0.5) ? "job" : "history"
    await query(server.url, `begin; lock cronqueue.${table}; select pg_sleep(${random.between(6, 8)}); commit`)
  }),
}
