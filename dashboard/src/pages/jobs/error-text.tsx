import { useQuery } from "@tanstack/react-query"
import { call } from "../../api/client.ts"
import type { Answer } from "../../api/routes.ts"
import { type Localized, useLocalize } from "../../i18n/catalog.ts"
import { locale } from "../../lib/preferences.ts"
import { useStore } from "../../lib/store.ts"

/** One of a job's error messages, with the translations that its handler gave it. */
export const translationsOf = (message: string, job: Answer<"GET /jobs/:id"> | undefined): Localized =>
  job?.runs.find(({ error }) => error?.message === message)?.error?.localized ?? message

/** A ledger and a company carry an error in English alone. For another language, this asks the job that had it. */
export function ErrorText({ message, jobId }: { message: string; jobId: number | null }) {
  const { data: job } = useQuery({
    queryKey: ["error", jobId, message],
    queryFn: () => (jobId === null ? null : call("GET /jobs/:id", { params: { id: jobId } })),
    enabled: useStore(locale) !== "en",
    staleTime: "static",
  })
  return useLocalize()(translationsOf(message, job ?? undefined))
}
