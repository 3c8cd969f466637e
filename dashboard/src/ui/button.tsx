import type { LucideIcon } from "lucide-react"
import type { ComponentProps, MouseEvent } from "react"

export interface ButtonProps extends Omit<ComponentProps<"button">, "children" | "className" | "disabled"> {
  readonly label: string
  readonly icon?: LucideIcon
  /** Shows the icon alone. The label is then its tooltip and its spoken name. */
  readonly iconOnly?: boolean
  readonly variant?: "primary" | "quiet"
  /** Ignores presses but, unlike `disabled`, keeps the keyboard's focus. */
  readonly busy?: boolean
}

/** The second click of a double click. By then the first may have finished, or put another control in its place. */
export const isRepeat = (click: MouseEvent) => click.detail > 1

export function Button({ label, icon: Icon, iconOnly, variant, busy, onClick, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      className={["button", variant, iconOnly && "icon-only"].filter(Boolean).join(" ")}
      aria-disabled={busy}
      onClick={(event) => (busy || isRepeat(event) ? event.preventDefault() : onClick?.(event))}
      {...(iconOnly && { title: label, "aria-label": label })}
      {...rest}
    >
      {Icon && <Icon />}
      {!iconOnly && <span>{label}</span>}
    </button>
  )
}

interface SegmentsProps<A> {
  readonly label: string
  readonly value: A
  readonly options: readonly { readonly value: A; readonly label: string; readonly icon?: LucideIcon }[]
  readonly onChange: (value: A) => void
}

/** A choice of one among a few. */
export function Segments<const A extends string>({ label, value, options, onChange }: SegmentsProps<A>) {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map(({ icon: Icon, ...option }) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
          {...(Icon && { title: option.label, "aria-label": option.label })}
        >
          {Icon ? <Icon /> : option.label}
        </button>
      ))}
    </div>
  )
}
