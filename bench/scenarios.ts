import { nav } from "./nav.ts"
import { pages } from "./pages.ts"
import { paced } from "./queue/paced.ts"
import { responsiveness } from "./queue/responsiveness.ts"
import { throughput } from "./queue/throughput.ts"
import type { Scenario } from "./scenario.ts"
import { schedules } from "./schedules.ts"
import { executableStartUp, startUp } from "./start-up.ts"

/** In the order of docs/performance.md. */
export const scenarios: readonly Scenario[] = [
  // The queue
  ...throughput,
  ...responsiveness,
  ...paced,
  // What is built on it
  schedules,
  pages,
  startUp,
  executableStartUp,
  ...nav,
]
