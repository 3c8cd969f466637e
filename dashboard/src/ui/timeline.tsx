import type { ReactNode } from "react"
import type { Tone } from "./badge.tsx"
import { Moment } from "./time.tsx"

interface Props {
  readonly tone: Tone
  readonly title: ReactNode
  readonly at?: string
  readonly beside?: ReactNode
  readonly children?: ReactNode
}

/** One item of an `ol.timeline`. */
export function Event({ tone, title, at, beside, children }: Props) {
  return (
    <li data-tone={tone}>
      <div className="row">
        <strong>{title}</strong>
        {beside}
        {at && (
          <span className="muted small push">
            <Moment at={at} />
          </span>
        )}
      </div>
      {children}
    </li>
  )
}
