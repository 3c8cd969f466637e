import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { type PostgresServer, startPostgres } from "../../test/support/postgres-server.ts"
import { type ContenderName, contenders } from "../contenders/names.ts"
import type { QueueProcess } from "../queue/drive.ts"
import type { QueueMethods } from "../queue/queue-process.ts"
import { table } from "../report/tables.ts"
import { startChild } from "../support/child.ts"
import { sum } from "../support/statistics.ts"
import { now, until } from "../support/time.ts"

const jobs = 3000
const watchMs = 90_000

const blows = {
  SIGKILL: (victim) => victim.kill(),
  "frozen for 45 s": async (victim) => {
    victim.process.kill("SIGSTOP")
    await sleep(45_000)
    victim.process.kill("SIGCONT")
  },
  "server restart": (_, server) => server.restart(2000),
} satisfies Record<string, (victim: QueueProcess, server: PostgresServer) => Promise<void>>

async function observe(contender: ContenderName, blow: keyof typeof blows) {
  const server = await startPostgres({ durable: true })
  const folder = mkdtempSync(join(tmpdir(), "cronqueue-chaos-"))
  const journal = join(folder, "finished")
  const finished = () => readFileSync(journal, { encoding: "utf8", flag: "a+" }).split("\n").slice(0, -1)
  const started: QueueProcess[] = []
  const start = async () => {
    const child = startChild<QueueMethods>(new URL("../queue/queue-process.ts", import.meta.url))
    started.push(child)
    await child.call.open(contender, server.url)
    return child
  }

  const workers = [await start(), await start()] as const
  await Promise.all(workers.map((worker) => worker.call.work({ jobs, jobMs: 200, slots: 24, journal })))
  await workers[0].call.load({ jobs })
  await until(() => finished().length > jobs / 5, 60_000, 100)
  const struckAt = now()
  await blows[blow](workers[0], server)

  const observer = await start()
  const drained = await until(() => observer.call.isDrained(), struckAt + watchMs - now(), 1000)
  const seconds = Math.round((now() - struckAt) / 1000)
  await sleep(2000)
  const died = sum(workers.map(({ process }) => Number(process.exitCode !== null)))
  const runs = finished()
  await Promise.all(started.map((child) => child.kill()))
  await server.stop()
  rmSync(folder, { recursive: true })
  const neverRan = jobs - new Set(runs).size
  return {
    contender,
    blow,
    secondsToEmpty: drained ? seconds : null,
    neverRan,
    ranTwice: runs.length - (jobs - neverRan),
    died,
  }
}

export type Observation = Awaited<ReturnType<typeof observe>>

/** The same three faults on every queue, each under a backlog of 3,000 jobs of 200 ms on two workers. */
export const peerCases = (["cronqueue", "graphile-tuned", "pg-boss-tuned", "bullmq-postgres"] as const).flatMap(
  (contender) => (Object.keys(blows) as (keyof typeof blows)[]).map((blow) => () => observe(contender, blow)),
)

export const observationsTable = (observations: readonly Observation[]): string =>
  table([
    ["queue", "fault", "queue empty after", "jobs not done", "done twice", "workers that exited"],
    ...observations.map(({ contender, blow, secondsToEmpty, neverRan, ranTwice, died }) => [
      contenders[contender].label,
      blow,
      secondsToEmpty === null ? `over ${watchMs / 1000} s` : `${secondsToEmpty} s`,
      ...[neverRan, ranTwice, died].map(String),
    ]),
  ])
