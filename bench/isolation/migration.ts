import { setTimeout as sleep } from "node:timers/promises"
import type { Scenario, Trial } from "../scenario.ts"
import { built } from "../support/built.ts"
import { connect, query } from "../support/database.ts"
import { now } from "../support/time.ts"
import { startProcess } from "./engine.ts"

/** A database as release 0.1.0 leaves it, with 29 days of history and some jobs that wait. */
async function loadFirstRelease(url: string, finished: number, waiting: number): Promise<void> {
  const { Migrations } = await built()
  const { name, schema, steps } = Migrations.engine
  await query(url, Migrations.print({ name, schema, steps: steps.slice(0, 1) }))
  await query(
    url,
    `insert into cronqueue.history
       (id, created_at, run_at, started_at, finished_at, run, attempts, worker_id, priority, outcome, type, tenant, payload)
     select n, at, at, at, at, 1, 1, 1, 0, case when n % 50 = 0 then 'failed' else 'succeeded' end,
       'type-' || n % 10, 'tenant-' || n / 10 % 100, jsonb_build_object('n', n)
     from generate_series(1, ${finished}) n, lateral (select now() - interval '29 days' * (1 - n / ${finished}.0) as at) t;
     select setval('cronqueue.job_id', ${finished});
     insert into cronqueue.job (created_at, run_at, state, priority, type, tenant, payload)
     select now(), now(), 'ready', 0, 'type-' || n % 10, 'tenant-' || n / 10 % 100, jsonb_build_object('n', n)
     from generate_series(1, ${waiting}) n`,
  )
  await query(url, "vacuum analyze")
  await query(url, "checkpoint")
}

/** Runs a statement every 10 ms. Gives the function that stops it, and gives the longest that it took. */
async function repeat(trial: Trial, url: string, statement: string) {
  const connection = await connect(trial, url)
  await connection.query(statement)
  const seen = { stopped: false, longestMs: 0, failures: 0 }
  const loop = async () => {
    for (; !seen.stopped; await sleep(10)) {
      const start = now()
      await connection.query(statement).catch((error: unknown) => {
        if (seen.failures++ === 0) console.error(`${statement}: ${String(error)}`)
      })
      seen.longestMs = Math.max(seen.longestMs, now() - start)
    }
  }
  const running = loop()
  const stop = async () => {
    seen.stopped = true
    await running
    return seen
  }
  trial.defer(stop)
  return stop
}

export const migration: Scenario = {
  name: "migration",
  title: "The migration from 0.1.0",
  method:
    "A database of release 0.1.0 with 3,000,000 rows of history and 10,000 waiting jobs is migrated, and a worker then " +
    "runs for two seconds. Every 10 ms one session enqueues by SQL, and another takes the locks that finishing a job " +
    "needs: those of a write to the jobs and to history.",
  rounds: 1,
  async measure(trial) {
    const url = await trial.database()
    await loadFirstRelease(url, trial.size(3_000_000), trial.size(10_000))
    const engine = await startProcess(trial)
    const stopEnqueueing = await repeat(trial, url, "select cronqueue.enqueue('type-0')")
    // The engine's own statement for finishing differs between releases, and its locks do not.
    const stopFinishing = await repeat(
      trial,
      url,
      "do 'begin lock cronqueue.job, cronqueue.history in row exclusive mode; end'",
    )

    const start = now()
    await engine.call.open(url)
    const migrationMs = now() - start
    await engine.call.work()
    await sleep(2000)
    const [enqueues, finishes] = await Promise.all([stopEnqueueing(), stopFinishing()])
    return {
      "migration (ms)": migrationMs,
      "longest enqueue (ms)": enqueues.longestMs,
      "longest finish (ms)": finishes.longestMs,
      "statements that failed": enqueues.failures + finishes.failures,
    }
  },
}
