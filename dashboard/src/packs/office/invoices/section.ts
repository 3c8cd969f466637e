import { ReceiptText } from "lucide-react"
import type { InvoicesApi } from "../../../../../src/jobs/office/invoices/api.ts"
import { defineSection, numbered } from "../../../shell/section.ts"
import { InvoicePage } from "./invoice-page.tsx"
import { InvoicesPage } from "./invoices-page.tsx"
import { invoicesTitle } from "./text.ts"

declare module "../../../api/routes.ts" {
  interface PackApis {
    invoices: typeof InvoicesApi
  }
}

export default defineSection({
  name: "invoices",
  title: invoicesTitle,
  icon: ReceiptText,
  key: "i",
  order: 40,
  List: InvoicesPage,
  One: numbered(InvoicePage),
})
