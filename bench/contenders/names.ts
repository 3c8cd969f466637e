/** `rival`: a PostgreSQL queue that cronqueue's targets are set against. The others are for reference. */
export const contenders = {
  cronqueue: { rival: false, label: "cronqueue", settings: "Its defaults, with history and fairness on" },
  "cronqueue-async": { rival: false, label: "cronqueue/async", settings: "The same, with payloads checked by Zod" },
  "graphile-tuned": {
    rival: true,
    label: "graphile-worker, tuned",
    settings:
      "`concurrentJobs` 24, `maxPoolSize` 25, `localQueue.size` 10,000 in the plain drain and 500 elsewhere, `completeJobBatchDelay` 0. Keeps no history",
  },
  "graphile-deep": {
    rival: true,
    label: "graphile-worker, large prefetch",
    settings: "The same with `localQueue.size` 10,000, where the tuned one has 500",
  },
  "pg-boss-tuned": {
    rival: true,
    label: "pg-boss, tuned",
    settings:
      "`batchSize` 5,000, `localConcurrency` 2 with 12 jobs at a time in each (where jobs take time, 20 and one for each slot), `burstWhenBatchFull`, LISTEN/NOTIFY on, a partition of its own, a pool of 25, 10 s heartbeats",
  },
  "bullmq-postgres": {
    rival: true,
    label: "BullMQ on PostgreSQL, tuned",
    settings: "`concurrency` 24, a pool of 25",
  },
  graphile: { rival: true, label: "graphile-worker, defaults", settings: "One job at a time, logging off" },
  "pg-boss": { rival: true, label: "pg-boss, defaults", settings: "One job every two seconds" },
  "bullmq-redis": {
    rival: false,
    label: "BullMQ on Redis",
    settings: "`concurrency` 24. Redis syncs its log once a second, so it is less durable than the others",
  },
  sql: {
    rival: false,
    label: "plain SQL",
    settings: "Two loops that claim 1,000 rows and move them to a history table. No leases, retries or fairness",
  },
  "effect-cluster": {
    rival: false,
    label: "Effect's cluster engine",
    settings: "Workflows only. `SingleRunner` with SQL storage, a pool of 25, `simulateRemoteSerialization` off",
  },
  dbos: { rival: false, label: "DBOS", settings: "Workflows only. Its defaults, with a pool of 25" },
} as const

export type ContenderName = keyof typeof contenders

export const contenderNames = Object.keys(contenders) as ContenderName[]
