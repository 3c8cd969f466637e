import { appendFileSync, readFileSync } from "node:fs"
import { now } from "../support/time.ts"

/** What a process did, as it saw it. `token` names a job's work, and `execution` one call of its handler. */
export type Deed =
  | { readonly event: "accepted"; readonly jobId: number; readonly token: string }
  | { readonly event: "batchAccepted"; readonly batchId: number; readonly token: string }
  | {
      readonly event: "started"
      readonly execution: string
      readonly process: string
      readonly jobId: number
      readonly type: string
      readonly token: string
    }
  | { readonly event: "ended"; readonly execution: string; readonly how: "returned" | "failed" | "interrupted" }
  /** From here on a fault may cost the process the jobs that it holds. `halted`: it runs no code meanwhile. */
  | { readonly event: "struck"; readonly process: string; readonly halted: boolean }
  | { readonly event: "released"; readonly process: string }
  /** Every process's connections have gone silent, which may cost any of them its lease. */
  | { readonly event: "silenced" }
  /** What status said. An error counts as not OK. `epochMs` is the time as the database has it. */
  | { readonly event: "status"; readonly ok: boolean; readonly problems: readonly string[]; readonly epochMs: number }

export type Entry = Deed & { readonly at: number }

/** Each entry is one write to a file that all processes append to, so it outlives a SIGKILL and needs no database. */
export function journalAt(file: string) {
  return {
    write: (deed: Deed) => appendFileSync(file, JSON.stringify({ ...deed, at: now() }) + "\n"),
    read: (): Entry[] =>
      readFileSync(file, { encoding: "utf8", flag: "a+" })
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
  }
}

export type Journal = ReturnType<typeof journalAt>

export const entriesOf = <Event extends Entry["event"]>(entries: readonly Entry[], event: Event) =>
  entries.filter((entry): entry is Extract<Entry, { event: Event }> => entry.event === event)
