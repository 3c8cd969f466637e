import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtemp, rm, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { createInterface } from "node:readline"
import type { Trial } from "../scenario.ts"
import { builtFile } from "../support/built.ts"

const appFor = (jobs: number) => `
import { Job } from "cronqueue"
import { Schema } from "effect"

const runs = new Uint8Array(${jobs})
let peak = 0
const peakMb = () => (peak = Math.max(peak, process.memoryUsage.rss() / 1e6))
setInterval(peakMb, 25)
let started = 0
let halfWay = 0

export default Job.make("work", { payload: Schema.Struct({ n: Schema.Number }) }).toLayer(async ({ n }) => {
  runs[n]++
  if (++started === ${Math.ceil(jobs / 2)}) halfWay = peakMb()
  if (started === ${jobs}) console.log(JSON.stringify({ halfWay, end: peakMb(), once: runs.every((run) => run === 1) }))
})
`

/** Drains a backlog with `cronqueue serve --app`, and gives the process's peak memory. */
export async function drainByServe(trial: Trial, url: string, jobs: number) {
  const cwd = await mkdtemp(join(tmpdir(), "cronqueue-bench-"))
  trial.defer(() => rm(cwd, { recursive: true }))
  await writeFile(join(cwd, "app.ts"), appFor(jobs))
  const server = spawn(process.execPath, [builtFile("bin/cronqueue.js"), "serve", "--port", "0", "--app", "app.ts"], {
    cwd,
    env: { DATABASE_URL: url },
    stdio: ["ignore", "pipe", "ignore"],
  })
  trial.defer(() => server.kill("SIGKILL") && once(server, "exit"))
  for await (const line of createInterface(server.stdout)) {
    if (!line.startsWith('{"halfWay"')) continue
    const seen: { halfWay: number; end: number; once: boolean } = JSON.parse(line)
    if (!seen.once) throw new Error("A job did not run exactly once.")
    return { "peak memory by half way (MB)": seen.halfWay, "peak memory (MB)": seen.end }
  }
  throw new Error(`The server ended with ${server.exitCode} before the drain did.`)
}
