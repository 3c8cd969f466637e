import { useState } from "react"
import { useAddress } from "../lib/address.ts"
import { createStore, useStore } from "../lib/store.ts"
import { useIsStale } from "./stale.tsx"

const releases = createStore(0)

/** Ends every hold, for when the reader has asked for a change and expects to see it. */
export const letRowsMove = () => releases.set(releases.get() + 1)
addEventListener("keydown", letRowsMove)

/**
 * Keeps a live list's rows in their places while the pointer is on it, so that a press lands on the row that was meant.
 * Their values still change. Rows come, go and change places once the pointer leaves. Spread `pointer` on the list.
 */
export function useSteadyRows<Row>(latest: readonly Row[], keyOf: (row: Row) => string | number) {
  const [address, release, isStale] = [useAddress(), useStore(releases), useIsStale()]
  const [hold, setHold] = useState<{ rows: readonly Row[]; address: unknown; release: number }>()
  const held = hold?.address === address && hold.release === release ? hold.rows : undefined
  const fresh = held && new Map(latest.map((row) => [keyOf(row), row]))
  return {
    rows: held?.map((row) => fresh?.get(keyOf(row)) ?? row) ?? latest,
    pointer: {
      onPointerMove: held || isStale ? undefined : () => setHold({ rows: latest, address, release }),
      onPointerLeave: () => setHold(undefined),
    },
  }
}
