import type { CommandEntry } from "./kit/host.ts"

/** The engine's own commands, in the order that `--help` shows them. */
export const engineCommands: ReadonlyArray<CommandEntry> = [
  {
    name: "serve",
    summary: "Run the engine, the API and the dashboard",
    load: async () => (await import("./serve.ts")).serve,
  },
  { name: "tick", summary: "Run one pass, for a crontab", load: async () => (await import("./tick.ts")).tick },
  {
    name: "enqueue",
    summary: "Add a job, or a file of jobs",
    load: async () => (await import("./enqueue.ts")).enqueue,
  },
  { name: "jobs", summary: "List, show, retry and cancel jobs", load: async () => (await import("./jobs.ts")).jobs },
  {
    name: "why",
    summary: "Say what a job, an execution or a schedule waits for, or why it did not run",
    load: async () => (await import("./jobs.ts")).why,
  },
  { name: "status", summary: "Say whether the engine is well", load: async () => (await import("./status.ts")).status },
  {
    name: "doctor",
    summary: "Check the database, the role, the pooler, the clock and the keys",
    load: async () => (await import("./doctor.ts")).doctor,
  },
  {
    name: "health",
    summary: "Ask a running serve whether it is ready, for a container's health check",
    load: async () => (await import("./health.ts")).health,
  },
  {
    name: "schedules",
    summary: "List, explain, pause, run and backfill schedules",
    load: async () => (await import("./schedules.ts")).schedules,
  },
  {
    name: "next",
    summary: "Show the next slots of a cron expression or a rule",
    load: async () => (await import("./next.ts")).next,
  },
  {
    name: "batches",
    summary: "Create, follow and cancel batches",
    load: async () => (await import("./batches.ts")).batches,
  },
  {
    name: "workflows",
    summary: "Start, signal, follow and cancel executions of workflows",
    load: async () => (await import("./workflows.ts")).workflows,
  },
  {
    name: "switch",
    summary: "Turn a switch on or off",
    load: async () => (await import("./controls.ts")).switchCommand,
  },
  {
    name: "pause",
    summary: "Hold the jobs of a type or a tenant",
    load: async () => (await import("./controls.ts")).pause,
  },
  { name: "resume", summary: "Let them run again", load: async () => (await import("./controls.ts")).resume },
  {
    name: "tenants",
    summary: "List, name and erase tenants",
    load: async () => (await import("./tenants.ts")).tenants,
  },
  {
    name: "weights",
    summary: "List and set the shares of tenants",
    load: async () => (await import("./controls.ts")).weights,
  },
  {
    name: "users",
    summary: "Add the people who sign in, and give them rights and tokens",
    load: async () => (await import("./users.ts")).users,
  },
  {
    name: "entitlements",
    summary: "List, grant and revoke features",
    load: async () => (await import("./people.ts")).entitlements,
  },
  {
    name: "recipients",
    summary: "List, set and remove the people who get notifications",
    load: async () => (await import("./people.ts")).recipients,
  },
  {
    name: "groups",
    summary: "List and change groups of tenants",
    load: async () => (await import("./people.ts")).groups,
  },
  {
    name: "notifications",
    summary: "Read the inbox and the outbox",
    load: async () => (await import("./notifications.ts")).notifications,
  },
  {
    name: "alerts",
    summary: "List and test the channels that problems are sent to",
    load: async () => (await import("./alerts.ts")).alerts,
  },
  { name: "migrate", summary: "Create or update the tables", load: async () => (await import("./migrate.ts")).migrate },
  {
    name: "move-to-postgres",
    summary: "Copy the embedded database to PostgreSQL",
    load: async () => (await import("./move-to-postgres.ts")).moveToPostgres,
  },
]
