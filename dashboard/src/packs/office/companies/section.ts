import { Building2 } from "lucide-react"
import type { CompaniesApi } from "../../../../../src/jobs/office/companies/api.ts"
import type { NavApi } from "../../../../../src/jobs/office/nav/api.ts"
import { currentData, rarely, useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { href } from "../../../lib/address.ts"
import { defineSection } from "../../../shell/section.ts"
import { CompaniesPage } from "./companies-page.tsx"
import { CompanyPage } from "./company-page.tsx"
import { companiesTitle, companyText } from "./text.ts"

declare module "../../../api/routes.ts" {
  interface PackApis {
    companies: typeof CompaniesApi
    nav: typeof NavApi
  }
}

export default defineSection({
  name: "companies",
  title: companiesTitle,
  icon: Building2,
  key: "c",
  order: 20,
  List: CompaniesPage,
  One: CompanyPage,
  useSearch(search) {
    const kind = useText(companyText).company
    const found = currentData(useLive("GET /companies", { query: { search, limit: 4 } }, rarely))?.items ?? []
    return found.map(({ id, name }) => ({ icon: Building2, label: name, kind, target: href(["companies", id]) }))
  },
})
