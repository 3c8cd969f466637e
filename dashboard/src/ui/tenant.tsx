import { useQuery } from "@tanstack/react-query"
import { usePacks } from "../api/packs.ts"
import { href } from "../lib/address.ts"

const useNamingPack = () => usePacks().find(({ isSetUp, nameOfTenant }) => isSetUp && nameOfTenant)

export function useTenantName(id: string): string | null | undefined {
  const pack = useNamingPack()
  return useQuery({
    queryKey: ["tenant name", id],
    queryFn: () => pack?.nameOfTenant?.(id) ?? null,
    enabled: pack !== undefined,
    staleTime: "static",
  }).data
}

/** A tenant by its name where it has one, and otherwise by its id. */
export function Tenant({ id }: { id: string }) {
  const name = useTenantName(id)
  const pack = useNamingPack()
  return (
    <a href={(name && pack?.tenantPage?.(id)) || href(["jobs"], { tenant: id })} title={id}>
      {name ?? id}
    </a>
  )
}
