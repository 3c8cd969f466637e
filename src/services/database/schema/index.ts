import { scheduleTables } from "../../schedules/tables.ts"
import type { MigrationSet } from "../migrations.ts"
import { claimFunctions } from "./claim.ts"
import { commonFunctions } from "./common.ts"
import { enqueueFunctions } from "./enqueue.ts"
import { finishFunctions } from "./finish.ts"
import { limitFunctions } from "./limits.ts"
import { peopleTables, queueTables } from "./tables.ts"

/** The engine's own schema. */
export const engine: MigrationSet = {
  name: "cronqueue",
  schema: "cronqueue",
  steps: [
    {
      name: "queue",
      sql: [
        queueTables,
        peopleTables,
        commonFunctions,
        enqueueFunctions,
        limitFunctions,
        claimFunctions,
        finishFunctions,
        scheduleTables,
      ].join("\n"),
    },
  ],
}
