import { createStore, useStore } from "./store.ts"

const tick = createStore(0)
setInterval(() => tick.set(tick.get() + 1), 1000)

/** The time, in a component that renders again every second. */
export function useNow(): number {
  useStore(tick)
  return Date.now()
}
