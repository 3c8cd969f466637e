import type { ContenderName } from "./contenders/names.ts"
import { median } from "./support/statistics.ts"

/** What `--json` prints. */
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
  /** For each contender and label, one value a round. */
  readonly figures: Partial<Record<ContenderName, Record<string, number[]>>>
  readonly errors: string[]
  /** Set where results of several runs are merged. */
  readonly setting?: Results["setting"]
}

/** NaN where it was not measured. */
export function medianOf(results: Results, scenario: string, contender: ContenderName, label: string): number {
  return median(results.scenarios.find(({ name }) => name === scenario)?.figures[contender]?.[label] ?? [])
}
