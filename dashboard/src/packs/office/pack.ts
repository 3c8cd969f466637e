import type { DashboardPack } from "../../api/packs.ts"
import { catalog } from "../../i18n/catalog.ts"
import { href } from "../../lib/address.ts"

export default {
  heading: catalog("Office", "Iroda"),
  setUp: { label: catalog("Set up the accounting office", "Könyvelőiroda beállítása"), href: href(["companies"]) },
  tenantPage: (company) => href(["companies", company]),
} satisfies DashboardPack
