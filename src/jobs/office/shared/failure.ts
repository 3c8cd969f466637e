import { Schema } from "effect"
import { Id, Instant } from "../../../http.ts"
import { Words } from "./words.ts"

/** Why the latest request to NAV about a company failed. */
export const Failure = Schema.Struct({
  /** The error's tag, such as `NavAccessDenied`. */
  tag: Schema.String,
  text: Words,
  /** Null where no job asked, as in a credentials test. */
  jobId: Schema.NullOr(Id),
  at: Instant,
}).annotate({ identifier: "NavFailure" })
export type Failure = typeof Failure.Type

/** An error of the office. One that a host's own client makes may have no translation. */
export interface OfficeError {
  readonly _tag: string
  readonly message: string
  readonly localized?: Words | undefined
}

export const wordsOf = ({ message, localized }: OfficeError): Words => localized ?? { en: message, hu: message }
