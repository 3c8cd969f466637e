import type { ContenderName } from "./contenders/names.ts"

/** Figures by label. A label ends with its unit in brackets: `"drain (jobs/s)"`. */
export type Figures = Record<string, number>

/** What one measurement is given. Whatever it makes through this is removed when it ends. */
export interface Trial {
  readonly contender: ContenderName
  /** A size, multiplied by `--scale`. */
  size(full: number): number
  /** The URL of a new database on the run's PostgreSQL: empty, or a copy of a template. */
  database(template?: Template): Promise<string>
  /** Runs when the measurement ends, last in first out. */
  defer(cleanUp: () => unknown): void
}

/** Data that is slow to load. It is loaded once in a run and copied for each round. */
export interface Template {
  readonly name: string
  /** Must leave no connection open. */
  load(url: string): Promise<void>
}

export interface Scenario {
  /** What `--only` selects. */
  readonly name: string
  readonly title: string
  /** How it is measured, in a sentence or two, printed above its table. */
  readonly method: string
  /** Default: cronqueue alone. */
  readonly contenders?: readonly ContenderName[]
  /** Default: 5. `--rounds` overrides it. */
  readonly rounds?: number
  /** Runs only when `--only` names it. */
  readonly optional?: boolean
  /** Lasts a fixed time and leaves the processor mostly idle, so all such measurements run at once, after the rest. */
  readonly paced?: boolean
  /** One round for one contender. It throws if the work was not done correctly. */
  measure(trial: Trial): Promise<Figures>
}
