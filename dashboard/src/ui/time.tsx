import { useFormat } from "../i18n/format.ts"
import { useNow } from "../lib/clock.ts"

/** "5 minutes ago" or "in 2 hours", with the exact time as its tooltip. */
export function RelativeTime({ at }: { at: string }) {
  const format = useFormat()
  return (
    <time dateTime={at} title={format.momentWithZone(at)}>
      {format.relative(at, useNow())}
    </time>
  )
}

export function Moment({ at }: { at: string }) {
  const format = useFormat()
  return (
    <time dateTime={at} title={format.momentWithZone(at)}>
      {format.moment(at)}
    </time>
  )
}
