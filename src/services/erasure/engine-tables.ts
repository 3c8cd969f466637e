import type { TenantTable } from "./eraser.ts"

/** Erasing these takes more than a delete, and engine-rows.ts does it. They are listed to be counted. */
export const workTables: ReadonlyArray<TenantTable> = [
  { table: "cronqueue.job", column: "tenant", title: { en: "Unfinished jobs", hu: "Befejezetlen feladatok" } },
  { table: "cronqueue.history", column: "tenant", title: { en: "Runs and their logs", hu: "Futások és naplóik" } },
  {
    table: "cronqueue.schedule",
    column: "tenant",
    title: { en: "Schedules", hu: "Ütemezések" },
    auditTarget: "'schedule ' || id",
  },
  {
    table: "cronqueue.execution",
    column: "tenant",
    title: { en: "Workflow executions", hu: "Munkafolyamatok" },
    auditTarget: "'execution ' || id",
  },
]

/** The engine's other tables with a tenant's rows. */
export const plainTables: ReadonlyArray<TenantTable> = [
  {
    table: "cronqueue.batch",
    column: "tenant",
    title: { en: "Batches", hu: "Kötegek" },
    auditTarget: "'batch ' || id",
  },
  { table: "cronqueue.notification", column: "tenant", title: { en: "Notifications", hu: "Értesítések" } },
  { table: "cronqueue.schedule_result", column: "tenant" },
  { table: "cronqueue.sequence_turn", column: "tenant" },
  { table: "cronqueue.rate", column: "key" },
  { table: "cronqueue.tenant_weight", column: "tenant" },
  { table: "cronqueue.tenant_name", column: "tenant", title: { en: "Its name", hu: "A neve" } },
  { table: "cronqueue.group_member", column: "tenant", title: { en: "Memberships of groups", hu: "Csoporttagságok" } },
  {
    table: "cronqueue.recipient_tenant",
    column: "tenant",
    title: { en: "Users' rights to it", hu: "Felhasználók jogai hozzá" },
  },
]
