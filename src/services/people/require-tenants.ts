import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { invalidUser } from "./errors.ts"

/**
 * Refuses a group's name, or the name that people know a tenant by, where a tenant's id is meant: its holder would get
 * nothing. Any other text is taken, because rights may be given before a tenant has its first job.
 */
export const requireTenants = Effect.fnUntraced(function* (tenants: ReadonlyArray<string>) {
  const { sql } = yield* Cronqueue
  const [mistake] = yield* sql<{ given: string; meant: string | null }>`
    with doubtful as materialized (
      select group_name as given, null as meant from cronqueue.group_member where group_name = any(${tenants}::text[])
      union select name, tenant from cronqueue.tenant_name where name = any(${tenants}::text[]))
    select given, meant from doubtful
    where not exists (select from cronqueue.group_member where tenant = given)
      and not exists (select from cronqueue.tenant_name where tenant = given collate "C")
      and not exists (select from cronqueue.history where tenant = given collate "C" and tenant <> '')
      and not exists (select from cronqueue.schedule where tenant = given collate "C")
      and not exists (select from cronqueue.job where tenant = given collate "C")
    limit 1`
  if (mistake === undefined) return
  const { given, meant } = mistake
  yield* meant === null
    ? invalidUser(
        `"${given}" is a group, not a tenant. Give it as a group: --group on the command line, or groups in the API.`,
        `A(z) „${given}” egy csoport, nem ügyfél. Adja meg a csoportok között.`,
      )
    : invalidUser(
        `"${given}" is a tenant's name. Give its id, "${meant}".`,
        `A(z) „${given}” egy ügyfél neve. Az azonosítóját adja meg: ${meant}.`,
      )
})
