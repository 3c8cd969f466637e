import type { DashboardPack } from "../../api/packs.ts"
import { catalog } from "../../i18n/catalog.ts"
import { href } from "../../lib/address.ts"
import { HandInPage } from "./documents/hand-in-page.tsx"

export default {
  heading: catalog("Office", "Iroda"),
  setUp: { label: catalog("Set up the accounting office", "Könyvelőiroda beállítása"), href: href(["companies"]) },
  features: { navapi: catalog("Edit NAV credentials", "NAV-hozzáférések szerkesztése") },
  tenantPage: (company) => href(["companies", company]),
  publicPages: { "hand-in": HandInPage },
} satisfies DashboardPack
