import type { Definition, Duration } from "./options.ts"

/** The types of a user's function were checked where it was given. The engine passes on what it has validated. */
type UserFunction = (...values: ReadonlyArray<never>) => unknown

export type Listing<Row> = ReadonlyArray<Row> | (() => Iterable<Row> | PromiseLike<Iterable<Row>>)

export interface CallSize {
  readonly size: number
  /** How long the first job waits for the rest. Default: not at all. */
  readonly wait?: Duration | undefined
}

export type PartContent =
  | { readonly kind: "handler" | "workflow"; readonly of: Definition; readonly handler: UserFunction }
  | { readonly kind: "handlerOfMany"; readonly of: Definition; readonly handler: UserFunction; readonly call: CallSize }
  | {
      readonly kind: "source"
      readonly name: string
      readonly of: Definition
      readonly rows: Listing<unknown>
      readonly options: object
    }
  | { readonly kind: "calendar"; readonly name: string; readonly rows: Listing<unknown>; readonly options: object }

/** Something for `work` to run: a handler, a source or a calendar. */
export interface Part {
  readonly "~part": unknown
}

export const partOf = (content: PartContent): Part => ({ "~part": content })
