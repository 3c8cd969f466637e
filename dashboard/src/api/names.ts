import { useQuery } from "@tanstack/react-query"
import { useLocalize } from "../i18n/catalog.ts"
import { call } from "./client.ts"
import { rarely, useLive } from "./live.ts"
import type { Item } from "./routes.ts"

export type TenantInfo = Item<"GET /known-tenants">

/** Ids can have 200 characters, and a request's address has to stay within what servers take. */
const TENANTS_PER_REQUEST = 25

let gathering: { readonly ids: string[]; readonly answer: Promise<{ items: readonly TenantInfo[] }> } | undefined

/** The rows of a table each ask for a name as they appear. This sends their questions together. */
async function nameOfTenant(id: string): Promise<string | null> {
  if (gathering === undefined || gathering.ids.length === TENANTS_PER_REQUEST) {
    const ids: string[] = []
    const answer = new Promise((resolve) => setTimeout(resolve)).then(() => {
      if (gathering?.ids === ids) gathering = undefined
      return call("GET /known-tenants", { query: { tenant: ids } })
    })
    gathering = { ids, answer }
  }
  gathering.ids.push(id)
  return (await gathering.answer).items.find(({ tenant }) => tenant === id)?.name ?? null
}

/** A tenant's name. Null where it has none, and undefined until that is known. */
export function useTenantName(id: string | null | undefined): string | null | undefined {
  const { data, isError } = useQuery({
    queryKey: ["tenant name", id],
    queryFn: () => (id ? nameOfTenant(id) : null),
    staleTime: rarely.everyMs,
  })
  return data === undefined && isError ? null : data
}

/** What people call each job type: its title, or else its name. */
export function useTypeTitle(): (type: string) => string {
  const types = useLive("GET /job-types", {}, rarely).data
  const localize = useLocalize()
  return (type) => localize(types?.find(({ name }) => name === type)?.title) || type
}

/** What people call a schedule, by the rule of `schedule_title` in the engine's SQL. */
export function useScheduleTitle(): (
  schedule: Pick<Item<"GET /schedules">, "name" | "source" | "key" | "type" | "tenant">,
) => string {
  const titleOf = useTypeTitle()
  return ({ name, source, key, type, tenant }) => {
    const title = titleOf(type)
    if (title === type || source === "config" || source === "runtime") return name
    return key === tenant || key === type ? title : `${title}: ${key}`
  }
}
