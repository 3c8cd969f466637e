import { ChevronLeft, CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react"
import { Fragment, type ReactNode, useEffect, useId } from "react"
import { asLeft } from "../lib/address.ts"
import type { Tone } from "./badge.tsx"

interface PageProps {
  readonly title: string
  readonly badge?: ReactNode
  readonly subtitle?: ReactNode
  readonly back?: { readonly label: string; readonly href: string }
  readonly actions?: ReactNode
  readonly children: ReactNode
}

export function Page({ title, badge, subtitle, back, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · cronqueue`
  }, [title])
  return (
    <div className="stack">
      <header className="page-head">
        <div>
          {back && (
            <a className="back" href={asLeft(back.href)}>
              <ChevronLeft />
              {back.label}
            </a>
          )}
          <div className="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {subtitle && <p className="muted">{subtitle}</p>}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </div>
  )
}

interface CardProps {
  readonly title?: string
  readonly aside?: ReactNode
  /** For tables and lists, which reach the card's edges. */
  readonly flush?: boolean
  readonly children: ReactNode
}

export function Card({ title, aside, flush, children }: CardProps) {
  const titleId = useId()
  return (
    <section className="card" aria-labelledby={title && titleId}>
      {title && (
        <header className="card-head row spread">
          <h2 id={titleId}>{title}</h2>
          {aside}
        </header>
      )}
      {flush ? children : <div className="card-body">{children}</div>}
    </section>
  )
}

const noticeIcons: Partial<Record<Tone, LucideIcon>> = { good: CircleCheck, bad: CircleAlert, warn: TriangleAlert }

export function Notice({ tone, title, children }: { tone: Tone; title: string; children?: ReactNode }) {
  const Icon = noticeIcons[tone] ?? Info
  return (
    <section className="notice" data-tone={tone} aria-label={title}>
      <Icon />
      <div>
        <p className="notice-title">{title}</p>
        {children}
      </div>
    </section>
  )
}

/** Names and values. One whose value is missing is left out. */
export function Facts({ facts }: { facts: readonly (readonly [name: string, value: ReactNode])[] }) {
  return (
    <dl className="facts">
      {facts.map(
        ([name, value]) =>
          (value || value === 0) && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  )
}

/** A value with a line of smaller text under it. */
export function TwoLines({ children, below }: { children: ReactNode; below: ReactNode }) {
  return (
    <div>
      <div>{children}</div>
      {below && <div className="muted small clamp">{below}</div>}
    </div>
  )
}
