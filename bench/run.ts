import type { ContenderName } from "./contenders/names.ts"
import { formatNumber } from "./report/tables.ts"
import type { ScenarioResult } from "./results.ts"
import type { Scenario, Trial } from "./scenario.ts"
import { databasesOn } from "./support/database.ts"
import { now } from "./support/time.ts"

export interface Entry {
  readonly scenario: Scenario
  readonly contenders: readonly ContenderName[]
  readonly rounds: number
  /** Contenders that run in the first round only. */
  readonly once: readonly ContenderName[]
}

export interface RunOptions {
  readonly serverUrl: string
  readonly scale: number
  /** Runs all the measurements of a round at the same time. */
  readonly together: boolean
  /** When this has passed, no scenario is given another round. */
  readonly limitMs: number
  /** Called after each measurement, with all that has been measured. */
  readonly onProgress: (results: readonly ScenarioResult[]) => void
}

const togetherNote = " The contenders ran at the same time, and shared the machine's cores."

/** Measures every entry once before any is measured again, so that a slow spell of the machine is shared by all. */
export async function runRounds(
  entries: readonly Entry[],
  { serverUrl, scale, together, limitMs, onProgress }: RunOptions,
): Promise<ScenarioResult[]> {
  const createDatabase = databasesOn(serverUrl)
  const runs = entries.map((entry) => {
    const { name, title, variant } = entry.scenario
    const method = entry.scenario.method + (together ? togetherNote : "")
    const result: ScenarioResult = { name, title, method, variant, figures: {}, errors: [] }
    return { ...entry, result }
  })
  const results = runs.map(({ result }) => result)

  const measure = async (scenario: Scenario, contender: ContenderName, result: ScenarioResult, round: number) => {
    const cleanUps: (() => unknown)[] = []
    const trial: Trial = {
      contender,
      size: (full) => Math.ceil(full * scale),
      defer: (cleanUp) => void cleanUps.unshift(cleanUp),
      async database(template) {
        const { url, drop } = await createDatabase(template)
        cleanUps.unshift(drop)
        return url
      },
    }
    const start = now()
    let outcome: string
    try {
      const figures = Object.entries(await scenario.measure(trial)).filter(([, value]) => Number.isFinite(value))
      for (const [label, value] of figures)
        ((result.figures[contender] ??= {})[label] ??= []).push(Number(value.toPrecision(5)))
      outcome = figures.map(([label, value]) => `${label} ${formatNumber(value)}`).join("; ")
    } catch (error) {
      outcome = `FAILED: ${String(error)}`
      result.errors.push(`${contender}: ${String(error)}`)
    }
    for (const cleanUp of cleanUps) await cleanUp()
    console.error(
      `round ${round + 1}, ${scenario.name}, ${contender} [${formatNumber((now() - start) / 1000)} s]: ${outcome}`,
    )
    onProgress(results.filter(({ figures, errors }) => Object.keys(figures).length + errors.length > 0))
  }

  const deadline = now() + limitMs
  for (let round = 0; round < Math.max(...entries.map(({ rounds }) => rounds)); round++) {
    const paced: (() => Promise<void>)[] = []
    for (const { scenario, contenders, once, result } of runs.filter(({ rounds }) => round < rounds)) {
      if (round > 0 && now() > deadline) {
        console.error(`Time is up. Round ${round + 1} is left out from ${scenario.name} on; --minutes allows more.`)
        break
      }
      // No contender always goes first.
      for (const contender of round % 2 === 0 ? contenders : contenders.toReversed()) {
        if (round > 0 && once.includes(contender)) continue
        if (scenario.paced || together) paced.push(() => measure(scenario, contender, result, round))
        else await measure(scenario, contender, result, round)
      }
    }
    await Promise.all(paced.map((start) => start()))
  }
  return results
}
