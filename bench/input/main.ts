// Gives every route and file that takes input as much as it allows, and just more, under a heap of 512 MB.
// Each must finish, or be refused within 2 s. Meanwhile /healthz must keep answering.
import { setTimeout } from "node:timers/promises"
import { parseArgs } from "node:util"
import { makeProject } from "../../test/support/binary.ts"
import { startPostgres } from "../../test/support/postgres-server.ts"
import { runScript } from "../support/command-line.ts"
import type { Case } from "./case.ts"
import { fileCases } from "./files.ts"
import { routeCases } from "./routes.ts"

const patienceMs = 2000

/** Asks for /healthz until it is stopped, and then gives the longest wait. Infinity means that it got no answer. */
const watchHealth = (url: string) => {
  const stop = new AbortController()
  const watching = (async () => {
    let longest = 0
    while (!stop.signal.aborted) {
      const askedAt = performance.now()
      const answer = await fetch(`${url}/healthz`).then(
        (response) => response.text(),
        () => undefined,
      )
      longest = Math.max(longest, answer === undefined ? Infinity : performance.now() - askedAt)
      await setTimeout(50)
    }
    return longest
  })()
  return () => (stop.abort(), watching)
}

const judge = async ({ name, expected, prepare }: Case, url: string) => {
  const submit = await prepare()
  const stopWatching = watchHealth(url)
  const startedAt = performance.now()
  const answer = await submit()
  const ms = performance.now() - startedAt
  const healthMs = await stopWatching()
  const passed = answer.outcome === expected && (expected === "finished" || ms <= patienceMs) && healthMs <= patienceMs
  const figures = `${ms.toFixed(0).padStart(6)} ms, /healthz ${healthMs.toFixed(0).padStart(4)} ms`
  const message = answer.outcome === "finished" ? "" : `  ${answer.message.replaceAll(/\s+/g, " ").slice(0, 160)}`
  console.log(`${passed ? "ok  " : "FAIL"} ${answer.outcome.padEnd(8)} ${figures}  ${name}${message}`)
  return passed
}

runScript(async () => {
  const { only = "" } = parseArgs({ options: { only: { type: "string" } } }).values
  const postgres = await startPostgres({ durable: false })
  const project = await makeProject(
    { "cronqueue.yaml": 'handlers:\n  work: { command: ["true"] }' },
    { DATABASE_URL: postgres.url, CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32), NODE_OPTIONS: "--max-old-space-size=512" },
  )
  try {
    // No job runs, so that each case measures only its own input.
    const { url, child } = await project.serve(["--manual"])
    process.on("exit", () => child.kill("SIGKILL"))
    const cases = [...(await routeCases(url)), ...fileCases(project)].filter(({ name }) => new RegExp(only).test(name))
    let failures = 0
    const judgeAll = async (waiting: Case[]) => {
      for (let each = waiting.shift(); each !== undefined; each = waiting.shift()) {
        if (!(await judge(each, url))) failures++
        if ((child.exitCode ?? child.signalCode) !== null) throw new Error("The server has died.")
      }
    }
    // Refusals have a deadline, so they come before the cases that leave the database millions of rows to vacuum.
    await judgeAll(cases.filter(({ expected }) => expected === "refused"))
    await judgeAll(cases.filter(({ expected, untimed }) => expected === "finished" && !untimed))
    const untimed = cases.filter((each) => each.untimed)
    await Promise.all([judgeAll(untimed), judgeAll(untimed)])
    const seconds = process.uptime().toFixed(0)
    console.log(
      `${cases.length - failures} of ${cases.length} passed on Node ${process.versions.node}, in ${seconds} s.`,
    )
    return failures === 0
  } finally {
    await project.remove()
    await postgres.stop()
  }
})
