import type { Effect } from "effect"
import { cut } from "../../domain/text.ts"
import type { Reason } from "../operations/views/why.ts"
import { collectionOf } from "../registry.ts"

/** One message: all that has gone wrong or come right since the channel's last. */
export interface Alert {
  /** One line, fit for a subject. */
  readonly title: string
  /** The lines below the title. Of many problems it lists only the first. */
  readonly lines: ReadonlyArray<string>
  readonly problems: ReadonlyArray<Reason>
  /** Problems that the channel was told of and that are over, as they were last seen. */
  readonly recovered: ReadonlyArray<Reason>
}

/** How a channel's messages are worded. */
export interface AlertOptions {
  /** Begins each title, to tell installations apart. Default `cronqueue`. */
  readonly label?: string | undefined
}

export interface AlertChannel extends AlertOptions {
  readonly send: (alert: Alert) => Effect.Effect<unknown, unknown>
}

export const AlertChannelKind = collectionOf<AlertChannel>("alert channel")

// With these a message stays well under the 28 KB that Teams accepts.
const mostListed = 8
const longestSentence = 400
const longestTitle = 150

// Names and errors are users' text: a line break in one must not forge a line or a mail header.
const oneLine = (text: string, length: number) => cut(text.replaceAll(/[\p{Cc}\u2028\u2029]+/gu, " "), length)

const listed = (reasons: ReadonlyArray<Reason>, lineOf: (reason: Reason) => string) => [
  ...reasons.slice(0, mostListed).map(lineOf),
  ...(reasons.length > mostListed ? [`And ${reasons.length - mostListed} more.`] : []),
]

const problemLine = ({ message, remedy }: Reason) =>
  `Problem: ${oneLine(message, longestSentence)}${remedy === null ? "" : ` → ${oneLine(remedy, longestSentence)}`}`

const recoveredLine = ({ message }: Reason) => `Resolved: ${oneLine(message, longestSentence)}`

const problemCount = (count: number) => (count === 1 ? "1 problem" : `${count} problems`)

export const titled = ({ label = "cronqueue" }: AlertOptions, summary: string) =>
  oneLine(`${label}: ${summary}`, longestTitle)

export const composeAlert = (
  options: AlertOptions,
  { problems, recovered }: Pick<Alert, "problems" | "recovered">,
): Alert => {
  const counts = [
    ...(problems.length > 0 ? [problemCount(problems.length)] : []),
    ...(recovered.length > 0 ? [`${problemCount(recovered.length)} resolved`] : []),
  ]
  return {
    title: titled(options, counts.join(", ")),
    lines: [...listed(problems, problemLine), ...listed(recovered, recoveredLine)],
    problems,
    recovered,
  }
}
