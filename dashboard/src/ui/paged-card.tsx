import type { UseQueryResult } from "@tanstack/react-query"
import { ChevronRight, ChevronsLeft } from "lucide-react"
import type { ReactNode } from "react"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { useAddress, withQuery } from "../lib/address.ts"
import { Card } from "./layout.tsx"
import { Loaded } from "./loaded.tsx"

interface Props<Item> {
  readonly title?: string
  readonly aside?: ReactNode
  readonly query: UseQueryResult<{ readonly items: readonly Item[]; readonly nextCursor: string | null }>
  readonly empty: ReactNode
  readonly children: (items: readonly Item[]) => ReactNode
}

/** One page of a list. */
export function PagedCard<Item>({ title, aside, query, empty, children }: Props<Item>) {
  return (
    <Card title={title} aside={aside} flush>
      <Loaded query={query}>{({ items }) => (items.length === 0 ? empty : children(items))}</Loaded>
      <Pager next={query.data?.nextCursor} />
    </Card>
  )
}

/** The cursor is kept in the address, so the browser's back button is "previous page". */
export function Pager({ next }: { next: string | null | undefined }) {
  const common = useText(commonText)
  const onFirstPage = useAddress().query.cursor === undefined
  if (onFirstPage && !next) return null
  return (
    <div className="card-foot row">
      {!onFirstPage && (
        <a className="button" href={withQuery({})}>
          <ChevronsLeft />
          {common.firstPage}
        </a>
      )}
      {next && (
        <a className="button push" href={withQuery({ cursor: next })}>
          {common.nextPage}
          <ChevronRight />
        </a>
      )}
    </div>
  )
}
