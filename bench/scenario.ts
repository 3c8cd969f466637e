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
  /** Makes it one row of a table. `--only` also takes `of`, for all the rows. They share their title and method. */
  readonly variant?: { readonly of: string; readonly label: string }
  /** Default: cronqueue alone. */
  readonly contenders?: readonly ContenderName[]
  /** Contenders that are slow and far from the best here. They run in the first round only, unless `--rounds` is given. */
  readonly once?: readonly ContenderName[]
  /** More contenders, which run only with `--all` or when `--contenders` names them. */
  readonly references?: readonly ContenderName[]
  /** Default: 3. `--rounds` overrides it. */
  readonly rounds?: number
  /** Runs only with `--all`, or when `--only` names it. */
  readonly optional?: boolean
  /** Lasts a fixed time and leaves the processor mostly idle, so all such measurements run at once, after the rest. */
  readonly paced?: boolean
  /** One round for one contender. It throws if the work was not done correctly. */
  measure(trial: Trial): Promise<Figures>
}
