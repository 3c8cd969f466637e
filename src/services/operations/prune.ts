import { sweepTable } from "../sweep.ts"

export const pruneAudit = sweepTable("cronqueue.audit", { agedBy: "created_at" })
