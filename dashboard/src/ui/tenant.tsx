import { useTenantName } from "../api/names.ts"
import { usePacks } from "../api/packs.ts"
import { href } from "../lib/address.ts"

export { useTenantName }

/** The page that a pack has for a tenant with a name, such as a company's. */
export const useTenantPage = () => usePacks().find(({ isSetUp, tenantPage }) => isSetUp && tenantPage)?.tenantPage

/** A tenant by its name where it has one, and otherwise by its id. */
export function Tenant({ id }: { id: string }) {
  const name = useTenantName(id)
  const pageOf = useTenantPage()
  return (
    <a href={(name && pageOf?.(id)) || href(["jobs"], { tenant: id })} title={id}>
      {name === undefined ? "…" : (name ?? id)}
    </a>
  )
}
