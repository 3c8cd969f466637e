import { type LucideIcon, SearchX } from "lucide-react"
import type { ReactNode } from "react"
import { useIsLimited } from "../api/session.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { href, useAddress } from "../lib/address.ts"
import { Code } from "./code.tsx"

interface Props {
  readonly icon: LucideIcon
  readonly title: string
  /** What to do next. */
  readonly hint: string
  /** Code or a command that does what the hint says. A bookkeeper or a client can run neither, and is shown neither. */
  readonly example?: string
  readonly children?: ReactNode
}

export function Empty({ icon: Icon, title, hint, example, children }: Props) {
  const hasAdvice = !useIsLimited() || example === undefined
  return (
    <div className="empty" data-tone="accent">
      <Icon />
      <h2>{title}</h2>
      {hasAdvice && <p className="muted">{hint}</p>}
      {hasAdvice && example && <Code>{example}</Code>}
      {children}
    </div>
  )
}

/** For a list whose filters are in the address: it may be empty only because of them. */
export function EmptyList(props: Props) {
  const common = useText(commonText)
  const { segments, query } = useAddress()
  if (Object.keys(query).length === 0) return <Empty {...props} />
  return (
    <Empty icon={SearchX} title={common.noMatch} hint={common.noMatchHint}>
      <a className="button" href={href(segments)}>
        {common.clearFilters}
      </a>
    </Empty>
  )
}

export function NotFound() {
  const common = useText(commonText)
  return <Empty icon={SearchX} title={common.notFound} hint={common.notFoundHint} />
}
