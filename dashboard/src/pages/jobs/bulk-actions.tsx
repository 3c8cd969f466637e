import { call } from "../../api/client.ts"
import type { Input } from "../../api/routes.ts"
import { useText } from "../../i18n/catalog.ts"
import type { Toast } from "../../ui/toasts.tsx"
import { jobText } from "./text.ts"

type Selection = Input<"POST /jobs/retry">["body"]
export type JobFilter = NonNullable<NonNullable<Selection>["filter"]>

/** Says how many jobs an action changed. Fewer than it was meant for is no success, and has a cause. */
export function useOutcome() {
  const text = useText(jobText)
  const outcome =
    (done: (count: number) => string, left: (count: number) => string) =>
    (changed: number, meant: number): Toast =>
      changed >= meant
        ? { message: done(changed) }
        : { message: [changed > 0 && done(changed), left(meant - changed)].filter(Boolean).join(" "), failed: true }
  return { retry: outcome(text.retried, text.notRetried), cancel: outcome(text.cancelled, text.notCancelled) }
}

/** Retries or cancels a selection of `meant` jobs. */
export function useBulkAction() {
  const outcome = useOutcome()
  return async (verb: "retry" | "cancel", body: Selection, meant: number) =>
    outcome[verb]((await call(`POST /jobs/${verb}`, { body })).changed, meant)
}
