import type { ContenderName } from "./contenders/names.ts"
import type { Scenario } from "./scenario.ts"
import { median } from "./support/statistics.ts"

/** What `--out` writes. */
export interface Results {
  readonly setting: {
    readonly date: string
    readonly commit: string
    readonly machine: string
    readonly versions: Readonly<Record<string, string>>
    readonly scale: number
  }
  readonly scenarios: readonly ScenarioResult[]
}

export interface ScenarioResult {
  readonly name: string
  readonly title: string
  readonly method: string
  readonly variant?: Scenario["variant"]
  /** For each contender and label, one value a round. */
  readonly figures: Partial<Record<ContenderName, Record<string, number[]>>>
  readonly errors: string[]
  /** Set where results of several runs are merged. */
  readonly setting?: Results["setting"]
}

export const resultOf = (results: Results, scenario: string): ScenarioResult | undefined =>
  results.scenarios.find(({ name }) => name === scenario)

/** NaN where it was not measured. */
export function medianOf(results: Results, scenario: string, contender: ContenderName, label: string): number {
  return median(resultOf(results, scenario)?.figures[contender]?.[label] ?? [])
}
