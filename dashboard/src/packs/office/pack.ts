import { call, Refused } from "../../api/client.ts"
import type { DashboardPack } from "../../api/packs.ts"
import { catalog } from "../../i18n/catalog.ts"
import { href } from "../../lib/address.ts"

async function nameOfTenant(id: string): Promise<string | null> {
  try {
    const company = await call("GET /companies/:company", { params: { company: id } })
    // The route also finds a company by its tax number, which another tenant's id may happen to be.
    return company.id === id ? company.name : null
  } catch (error) {
    if (error instanceof Refused) return null
    throw error
  }
}

export default {
  nameOfTenant,
  heading: catalog("Office", "Iroda"),
  setUp: { label: catalog("Set up the accounting office", "Könyvelőiroda beállítása"), href: href(["companies"]) },
  tenantPage: (company) => href(["companies", company]),
} satisfies DashboardPack
