import type { Tone } from "../ui/badge.tsx"

interface Props {
  readonly label: string
  readonly total: number
  readonly parts: readonly (readonly [tone: Tone, value: number])[]
}

/** A bar of `total`, filled from the left with coloured parts. */
export function Meter({ label, total, parts }: Props) {
  const before = (index: number) => parts.slice(0, index).reduce((sum, [, value]) => sum + value, 0)
  const share = (value: number) => `${(100 * value) / Math.max(1, total)}%`
  return (
    <svg
      className="meter"
      role="progressbar"
      aria-label={label}
      aria-valuemax={total}
      aria-valuenow={before(parts.length)}
    >
      {parts.map(([tone, value], index) => (
        <rect key={tone} data-tone={tone} x={share(before(index))} width={share(value)} height="100%" />
      ))}
    </svg>
  )
}
