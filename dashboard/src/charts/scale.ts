/** The smallest round number at or above `value` whose half is round too, for the top of an axis. */
export function roundUp(value: number): number {
  if (value <= 2) return 2
  const magnitude = 10 ** Math.floor(Math.log10(value))
  return ([1, 2, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10) * magnitude
}

/** As `roundUp`, in the unit that the duration will be shown in. */
export function roundUpDuration(ms: number): number {
  const unit = [86_400_000, 3_600_000, 60_000, 1000].find((size) => ms >= size) ?? 1
  return roundUp(ms / unit) * unit
}

/** Drawings are this many units high, and one unit wide for each value. */
export const HEIGHT = 100

/** An SVG path through the middle of each value's column. */
export function linePath(values: readonly number[], top: number): string {
  return values.map((value, index) => `${index === 0 ? "M" : "L"}${index + 0.5} ${HEIGHT * (1 - value / top)}`).join("")
}

export function areaPath(values: readonly number[], top: number): string {
  return `${linePath(values, top)}V${HEIGHT}H0.5Z`
}

/** An SVG path of one bar for each value, standing on the matching `base`. */
export function barsPath(values: readonly number[], base: readonly number[], top: number): string {
  return values
    .map((value, index) => {
      if (value === 0) return ""
      // One failure beside thousands of successes must still be seen.
      const height = Math.max(1, (HEIGHT * value) / top)
      return `M${index + 0.14} ${HEIGHT * (1 - (base[index] ?? 0) / top)}v${-height}h0.72v${height}z`
    })
    .join("")
}
