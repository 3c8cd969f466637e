import { appendFileSync, readFileSync } from "node:fs"
import { now } from "../support/time.ts"

/** `step` is an activity of one execution, and `call` one start of it. */
export type ActivityDeed =
  | { readonly event: "called"; readonly step: string; readonly call: string; readonly process: string }
  | { readonly event: "returned"; readonly call: string }

export const activityJournalBeside = (journal: string) => ({
  write: (deed: ActivityDeed) => appendFileSync(`${journal}.activities`, JSON.stringify({ ...deed, at: now() }) + "\n"),
  read: (): (ActivityDeed & { readonly at: number })[] =>
    readFileSync(`${journal}.activities`, { encoding: "utf8", flag: "a+" })
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
})
