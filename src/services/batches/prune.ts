import { sweepTable } from "../sweep.ts"

/** An unfinished batch stays, however old it is. */
export const pruneBatches = sweepTable("cronqueue.batch", { agedBy: "finished_at" })
