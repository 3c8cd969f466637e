import { Percent } from "lucide-react"
import type { HandOverApi } from "../../../../../src/jobs/office/companies/hand-over-api.ts"
import { defineSection } from "../../../shell/section.ts"
import { vatTitle } from "./text.ts"
import { VatPage } from "./vat-page.tsx"

declare module "../../../api/routes.ts" {
  interface PackApis {
    handOver: typeof HandOverApi
  }
}

export default defineSection({ name: "vat", title: vatTitle, icon: Percent, key: "v", order: 45, List: VatPage })
