import { Duration, Effect } from "effect"
import { Rate } from "../../../../index.ts"
import { NavSettings } from "./settings.ts"

/** The rate that all companies and instances share, unless it is off. */
export const navRate = NavSettings.useSync(({ requestsPerSecond }) => {
  if (requestsPerSecond === "off") return undefined
  const limit = Math.max(1, Math.floor(requestsPerSecond))
  return { name: "nav", limit, per: Duration.millis(Math.ceil((1000 * limit) / requestsPerSecond)) }
})

/** Waits until one more request may be sent. */
export const drawNavRate = Effect.flatMap(navRate, (rate) => (rate === undefined ? Effect.void : Rate.draw(rate)))
