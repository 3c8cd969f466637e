import { useQuery } from "@tanstack/react-query"
import { call, Refused } from "../../api/client.ts"
import { useHasPack } from "../../api/session.ts"
import { href } from "../../lib/address.ts"

async function nameOf(id: string): Promise<string | null> {
  try {
    const company = await call("GET /companies/:company", { params: { company: id } })
    // The route also finds a company by its tax number, which another tenant's id may happen to be.
    return company.id === id ? company.name : null
  } catch (error) {
    if (error instanceof Refused) return null
    throw error
  }
}

export function useTenantName(id: string): string | null | undefined {
  return useQuery({
    queryKey: ["company name", id],
    queryFn: () => nameOf(id),
    enabled: useHasPack("office"),
    staleTime: "static",
  }).data
}

/** A tenant by its company's name where it is a company, and otherwise by its id. */
export function Tenant({ id }: { id: string }) {
  const name = useTenantName(id)
  return (
    <a href={name ? href(["companies", id]) : href(["jobs"], { tenant: id })} title={id}>
      {name ?? id}
    </a>
  )
}
