import type { UseQueryResult } from "@tanstack/react-query"
import { CloudOff } from "lucide-react"
import type { ReactNode } from "react"
import { Refused } from "../api/client.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { Button } from "./button.tsx"
import { Empty, NotFound } from "./empty.tsx"
import { useExplanation } from "./explain.ts"
import { MaybeStale } from "./stale.tsx"

/** Shows a query's data. While the server is away the last answer stays, under the shell's warning. */
export function Loaded<A>({ query, children }: { query: UseQueryResult<A>; children: (data: A) => ReactNode }) {
  const common = useText(commonText)
  const explain = useExplanation("unreachable")
  const { data, error } = query
  const refusal = error instanceof Refused ? error : undefined
  if (refusal?.status === 404) return <NotFound />
  if (data !== undefined && !refusal) return <MaybeStale stale={query.isPlaceholderData}>{children(data)}</MaybeStale>
  if (!error) return <div className="skeleton" role="progressbar" aria-label={common.loading} />
  return (
    <Empty icon={CloudOff} title={common.couldNotLoad} hint={explain(error)}>
      <Button label={common.tryAgain} onClick={() => void query.refetch()} />
    </Empty>
  )
}
