import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { type PostgresServer, startPostgres } from "../../test/support/postgres-server.ts"
import { type Child, startChild } from "../support/child.ts"
import { query } from "../support/database.ts"
import { now, until } from "../support/time.ts"
import { check, type Verdict } from "./checker.ts"
import { gatherEvidence, witnessTables } from "./evidence.ts"
import { entriesOf, type Journal, journalAt } from "./journal.ts"
import { startPgBouncer } from "./pgbouncer.ts"
import type { ProducerMethods } from "./producer-process.ts"
import { type Proxy, startProxy } from "./proxy.ts"
import { rules } from "./rules.ts"
import { Worker, type WorkerOptions } from "./worker.ts"

/** A PostgreSQL of its own, a producer and workers, each behind a proxy of its own. */
export interface World {
  /** The primary, which a failover changes. */
  readonly server: PostgresServer
  readonly journal: Journal
  readonly journalFile: string
  readonly producer: Child<ProducerMethods>
  readonly producerProxy: Proxy
  readonly workers: readonly Worker[]
  addWorker(options: WorkerOptions): Promise<Worker>
  /** Polls until the query gives a row. An outage counts as "not yet". */
  untilRow(what: string, limitMs: number, text: string, values?: unknown[]): Promise<void>
  /** Waits for these jobs to finish, and records how long after `since` they did. */
  recover(from: string, since: number, jobIds: readonly number[]): Promise<void>
  /** Waits until an enqueue works, now that a fault of the database has ended, and records how long that took. */
  resume(from: string): Promise<void>
  /** An address that follows a failover, and has no faults of its own. */
  readonly steadyUrl: string
  /** Makes the address that the processes have lead to another server. */
  moveTo(server: PostgresServer): void
  /** Runs a change of the server's state once the last one is over. */
  onServer(change: (server: PostgresServer) => Promise<void>): Promise<void>
  log(message: string): void
  /** Adds what a workload's own checker has found. */
  report(violations: Verdict["violations"]): void
}

export interface Case {
  readonly name: string
  readonly pgBouncer?: boolean
  /** The case passes only if the checker reports a violation that matches. */
  readonly mustCatch?: RegExp
  readonly play: (world: World) => Promise<void>
}

export interface Report extends Verdict {
  readonly name: string
  readonly passed: boolean
  readonly seconds: number
  readonly recoveries: readonly { readonly from: string; readonly seconds: number }[]
  /** Where the journal, the evidence and the workers' output were kept, if it did not pass. */
  readonly folder?: string
}

/** Plays one case in a new world, lets the queue empty, and checks what happened. */
export async function playCase({ name, pgBouncer, mustCatch, play }: Case, verbose: boolean): Promise<Report> {
  const began = now()
  const folder = mkdtempSync(join(tmpdir(), "cronqueue-chaos-"))
  const journalFile = join(folder, "journal.jsonl")
  const journal = journalAt(journalFile)
  let server = await startPostgres({ durable: true })
  const bouncer = pgBouncer ? await startPgBouncer(server.port) : undefined
  const through = (proxy: Proxy) => `postgres://postgres@127.0.0.1:${proxy.port}/postgres`
  const producerProxy = await startProxy((bouncer ?? server).port)
  const steadyProxy = await startProxy(server.port)
  const producer = startChild<ProducerMethods>(new URL("producer-process.ts", import.meta.url), {
    env: { CHAOS_URL: through(producerProxy), CHAOS_JOURNAL: journalFile, CHAOS_SEED: name },
    inline: true,
  })

  const workers: Worker[] = []
  const recoveries: { from: string; seconds: number }[] = []
  const mishaps: Verdict["violations"][number][] = []
  const timeline: string[] = []
  let lastChange = Promise.resolve()
  let places = 0

  const world: World = {
    get server() {
      return server
    },
    journal,
    journalFile,
    producer,
    producerProxy,
    steadyUrl: through(steadyProxy),
    workers,
    async addWorker(options) {
      const place = `worker-${++places}`
      const proxy = await startProxy((bouncer ?? server).port)
      const worker = new Worker(place, proxy, journal, { ...options, url: through(proxy), journal: journalFile })
      workers.push(worker)
      await worker.start()
      return worker
    },
    async untilRow(what, limitMs, text, values) {
      const found = () =>
        query(server.url, text, values).then(
          (rows) => rows.length > 0,
          () => false,
        )
      if (!(await until(found, limitMs, 500))) throw new Error(`Waited ${limitMs / 1000} s in vain for ${what}.`)
    },
    async recover(from, since, jobIds) {
      const finished = "select where not exists (select from cronqueue.job where id = any($1))"
      await world.untilRow(`recovery from ${from}`, 3 * rules.recoveryMs, finished, [jobIds])
      const seconds = Math.round((now() - since) / 100) / 10
      recoveries.push({ from, seconds })
      world.log(`recovered from ${from} in ${seconds} s`)
      if (seconds * 1000 > rules.recoveryMs)
        mishaps.push({ promise: "recovery takes at most 30 s", detail: `${seconds} s after ${from}` })
    },
    async resume(from) {
      const since = now()
      const accepted = () =>
        producer.call.enqueue("plain", 1, 0, 0).then(
          () => true,
          () => false,
        )
      await until(accepted, 3 * rules.resumeMs, 200)
      const seconds = Math.round((now() - since) / 100) / 10
      world.log(`enqueues resumed ${seconds} s after ${from}`)
      if (seconds * 1000 > rules.resumeMs)
        mishaps.push({ promise: "enqueues resume within 15 s", detail: `${seconds} s after ${from}` })
    },
    moveTo(promoted) {
      server = promoted
      steadyProxy.redirect(server.port)
      if (bouncer) bouncer.redirect(server.port)
      else for (const proxy of [producerProxy, ...workers.map((worker) => worker.proxy)]) proxy.redirect(server.port)
    },
    onServer: (change) => (lastChange = lastChange.then(() => change(server))),
    report: (violations) => void mishaps.push(...violations),
    log(message) {
      timeline.push(`${Math.round(now())} ${message}`)
      if (verbose) console.error(`${name} at ${((now() - began) / 1000).toFixed(1)} s: ${message}`)
    },
  }

  try {
    await producer.call.connect()
    await query(server.url, witnessTables)
    await play(world)
    await producer.call.stopLoad()
    await world.untilRow(
      "the queue to empty",
      60_000,
      "select where not exists (select from cronqueue.job where type <> 'slot')",
    )
  } catch (error) {
    mishaps.push({ promise: "the case runs to its end", detail: String(error) })
  }

  await lastChange
  await Promise.all([producer.kill(), ...workers.map((worker) => worker.retire())])
  const evidence = await gatherEvidence(server.url, journal.read())
  for (const proxy of [producerProxy, steadyProxy, ...workers.map((worker) => worker.proxy)]) proxy.close()
  bouncer?.stop()
  await server.stop()

  const verdict = check(evidence)
  const violations = [...mishaps, ...verdict.violations]
  const passed = mustCatch ? violations.some(({ detail }) => mustCatch.test(detail)) : violations.length === 0
  if (passed) {
    rmSync(folder, { recursive: true })
  } else {
    writeFileSync(join(folder, "evidence.json"), JSON.stringify({ ...evidence, journal: undefined }))
    writeFileSync(join(folder, "timeline.log"), timeline.join("\n"))
    for (const [process, child] of workers.flatMap((worker) => [...worker.processes])) {
      writeFileSync(join(folder, `${process}.log`), child.output())
    }
  }
  return {
    name,
    passed,
    seconds: Math.round((now() - began) / 1000),
    ...verdict,
    violations,
    recoveries,
    ...(passed ? {} : { folder }),
  }
}

/** Waits until the worker starts another handler, which shows that it is at work. */
export async function untilWorking(world: World, worker: Worker, limitMs: number): Promise<void> {
  const since = now()
  const worked = () =>
    entriesOf(world.journal.read(), "started").some(({ process, at }) => process === worker.name && at > since)
  if (!(await until(worked, limitMs, 1000))) throw new Error(`${worker.name} started no job in ${limitMs / 1000} s.`)
}
