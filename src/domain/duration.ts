import { Duration, Option } from "effect"

const units: ReadonlyArray<readonly [spelling: RegExp, millis: number]> = [
  [/^(ms|millis?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
]

/** What `parseDuration` accepts, for error messages. */
export const expectedDuration = 'a duration with its unit, such as 90s, 1h30m or "2 days"'

/** Reads `90s`, `1h30m`, `2 days` or `PT5M`. */
export const parseDuration = (text: string): Option.Option<Duration.Duration> => {
  const compact = text.toLowerCase().replaceAll(/\s/g, "")
  if (compact.startsWith("p")) return Duration.fromIso(compact.toUpperCase())
  if (!/^(\d+(\.\d+)?[a-z]+)+$/.test(compact)) return Option.none()
  let total = 0
  for (const [, amount, unit = ""] of compact.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * (units.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN)
  }
  return Number.isFinite(total) ? Option.some(Duration.millis(total)) : Option.none()
}
