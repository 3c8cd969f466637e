import { openBullmqOnPostgres, openBullmqOnRedis } from "./bullmq.ts"
import { openCronqueueAsync } from "./cronqueue-async.ts"
import { openCronqueue } from "./cronqueue.ts"
import { openGraphile } from "./graphile.ts"
import type { ContenderName } from "./names.ts"
import { openPgBoss } from "./pg-boss.ts"
import { openPlainSql } from "./plain-sql.ts"
import type { Queue } from "./queue.ts"

/** Each loads its library only when called, so that a process holds one queue's code and no other's. */
export const open: Partial<Record<ContenderName, (url: string) => Promise<Queue>>> = {
  cronqueue: openCronqueue,
  "cronqueue-async": openCronqueueAsync,
  "graphile-tuned": (url) => openGraphile(url, "tuned"),
  "graphile-deep": (url) => openGraphile(url, "deep"),
  "pg-boss-tuned": (url) => openPgBoss(url, true),
  "bullmq-postgres": openBullmqOnPostgres,
  graphile: (url) => openGraphile(url, "defaults"),
  "pg-boss": (url) => openPgBoss(url, false),
  "bullmq-redis": openBullmqOnRedis,
  sql: openPlainSql,
}
