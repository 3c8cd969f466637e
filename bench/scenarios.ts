import { paced } from "./queue/paced.ts"
import { responsiveness } from "./queue/responsiveness.ts"
import { throughput } from "./queue/throughput.ts"
import type { Scenario } from "./scenario.ts"

/** In the order of docs/performance.md. */
export const scenarios: readonly Scenario[] = [
  // The queue
  ...throughput,
  ...responsiveness,
  ...paced,
  // What is built on it
]
