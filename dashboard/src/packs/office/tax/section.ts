import { Landmark } from "lucide-react"
import type { TaxApi } from "../../../../../src/jobs/office/tax/api.ts"
import { defineSection } from "../../../shell/section.ts"
import { CompanyTaxPage } from "./company-tax-page.tsx"
import { TaxPage } from "./tax-page.tsx"
import { taxTitle } from "./text.ts"

declare module "../../../api/routes.ts" {
  interface PackApis {
    tax: typeof TaxApi
  }
}

export default defineSection({
  name: "tax",
  title: taxTitle,
  icon: Landmark,
  key: "x",
  order: 30,
  List: TaxPage,
  One: CompanyTaxPage,
})
