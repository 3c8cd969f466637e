import { sweepTable } from "../sweep.ts"

/** Their rows in the recipients' inboxes go with them. */
export const pruneNotifications = sweepTable("cronqueue.notification", { agedBy: "created_at" })

export const pruneOutbox = sweepTable("cronqueue.outbox", { agedBy: "changed_at" })
