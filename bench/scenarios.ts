import { withoutEffect } from "./async.ts"
import { history } from "./history.ts"
import { invoices } from "./invoices.ts"
import { heldJobs } from "./isolation/held.ts"
import { migration } from "./isolation/migration.ts"
import { openBatch } from "./isolation/open-batch.ts"
import { sequences } from "./isolation/sequences.ts"
import { nav } from "./nav.ts"
import { pages } from "./pages.ts"
import { paced } from "./queue/paced.ts"
import { responsiveness } from "./queue/responsiveness.ts"
import { throughput } from "./queue/throughput.ts"
import type { Scenario } from "./scenario.ts"
import { schedules } from "./schedules.ts"
import { screens } from "./screens/scenario.ts"
import { executableStartUp, startUp } from "./start-up.ts"
import { workflows } from "./workflows/scenarios.ts"

/** In the order of the tables in bench/README.md. */
export const scenarios: readonly Scenario[] = [
  // The queue
  ...throughput,
  ...responsiveness,
  ...paced,
  ...history,
  // Whether one thing can stall the rest
  ...heldJobs,
  ...sequences,
  openBatch,
  migration,
  // What is built on it
  ...workflows,
  ...withoutEffect,
  schedules,
  pages,
  startUp,
  executableStartUp,
  ...nav,
  ...invoices,
  screens,
]
