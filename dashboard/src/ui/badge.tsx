import type { LucideIcon } from "lucide-react"
import type { ReactNode } from "react"

export type Tone = "neutral" | "good" | "bad" | "warn" | "busy" | "accent"

export function Badge({
  tone = "neutral",
  icon: Icon,
  children,
}: {
  tone?: Tone
  icon?: LucideIcon
  children: ReactNode
}) {
  return (
    <span className="badge" data-tone={tone}>
      {Icon && <Icon />}
      {children}
    </span>
  )
}

export function Dot({ tone, pulsing = false }: { tone: Tone; pulsing?: boolean }) {
  return <span className={pulsing ? "dot pulsing" : "dot"} data-tone={tone} />
}
