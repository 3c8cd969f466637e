import { Coins } from "lucide-react"
import type { RatesApi } from "../../../../../src/jobs/office/rates/api.ts"
import { defineSection } from "../../../shell/section.ts"
import { CurrencyPage } from "./currency-page.tsx"
import { RatesPage } from "./rates-page.tsx"
import { ratesTitle } from "./text.ts"

declare module "../../../api/routes.ts" {
  interface PackApis {
    rates: typeof RatesApi
  }
}

export default defineSection({
  name: "rates",
  title: ratesTitle,
  icon: Coins,
  key: "r",
  order: 70,
  List: RatesPage,
  One: CurrencyPage,
})
