import { messageOf } from "../../domain/failure.ts"
import { limits } from "../../domain/limits.ts"
import type { LogLevel, LogLine, Progress, RunDetails } from "../../domain/outcome.ts"
import { byLocale, cut, type Text } from "../../domain/text.ts"
import type { Run } from "../../services/handler.ts"

/** Cuts what a handler has said to the length of a line. */
export const short = (words: string) => cut(words, limits.lineLength)

const bounded = (text: Text) =>
  typeof text === "string"
    ? short(text)
    : Object.fromEntries(Object.entries(byLocale(text)).map(([locale, words]) => [locale, short(words)]))

/** What a handler has said about its run, cut to the limits: log lines, progress and a report. */
export class RunNotes {
  #progress: Progress | undefined
  readonly #logs: Array<LogLine> = []
  #droppedLines = 0
  #reported: Pick<RunDetails, "summary" | "found"> | undefined

  get progress(): Progress | undefined {
    return this.#progress
  }

  get logs(): ReadonlyArray<LogLine> | undefined {
    const last = this.#logs.at(-1)
    if (last === undefined) return undefined
    if (this.#droppedLines === 0) return this.#logs.slice()
    return [...this.#logs, { at: last.at, level: "warn", message: `${this.#droppedLines} more lines were cut.` }]
  }

  /** Progress is shown only while the run lasts. */
  get forHistory(): RunDetails | undefined {
    return this.#logs.length === 0 ? this.#reported : { ...this.#reported, logs: this.logs }
  }

  /** Gives false when the log is full. */
  log(message: string, level: LogLevel, time: number): boolean {
    const hasRoom = this.#logs.length < limits.logLines
    if (hasRoom) this.#logs.push({ at: new Date(time).toISOString(), level, message: short(messageOf(message)) })
    else this.#droppedLines++
    return hasRoom
  }

  setProgress({ done, total, message }: Progress): void {
    this.#progress = { done, total, message: message && short(message) }
  }

  report({ summary, found }: Parameters<Run["report"]>[0]): void {
    this.#reported = {
      summary: summary === undefined ? this.#reported?.summary : bounded(summary),
      found: found === undefined ? this.#reported?.found : Math.min(2 ** 31 - 1, Math.max(0, Math.trunc(found) || 0)),
    }
  }
}
