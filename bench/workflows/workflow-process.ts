// One workflow engine in a process of its own, which both starts the workflows and runs them.
import { answerParent } from "../support/parent.ts"
import { now, until } from "../support/time.ts"
import { type Engine, engines, inFlight } from "./engines.ts"

let engine: Engine
let stepsRun = 0
let started = 0

async function inTurn(from: number, to: number, call: (n: number) => Promise<unknown>): Promise<void> {
  let next = from
  const caller = async () => {
    while (next < to) await call(next++)
  }
  await Promise.all(Array.from({ length: inFlight }, caller))
}

async function checkResult(n: number): Promise<void> {
  const result = await engine.result(n)
  if (result !== n + 3) throw new Error(`Workflow ${n} gave ${result}.`)
}

const methods = {
  async open(name: keyof typeof engines, url: string) {
    engine = await engines[name](url, () => (stepsRun += 1))
  },

  /** Times them from the first start until the last result has been read. */
  async run(workflows: number, awaited: boolean) {
    const [from, to] = [started, (started += workflows)]
    const [began, cpuBefore] = [now(), process.cpuUsage()]
    await inTurn(from, to, awaited ? checkResult : (n) => engine.start(n))
    if (!awaited) {
      await until(() => stepsRun >= 3 * to, 100_000)
      await inTurn(Math.max(from, to - inFlight), to, checkResult)
    }
    if (stepsRun !== 3 * to) throw new Error(`${to} workflows ran ${stepsRun} steps.`)
    const { user, system } = process.cpuUsage(cpuBefore)
    return { ms: now() - began, cpuMs: (user + system) / 1000 }
  },
}

export type WorkflowMethods = typeof methods

answerParent(methods)
