import { Mail } from "lucide-react"
import type { MailApi } from "../../../../../src/jobs/office/mail/api.ts"
import { defineSection } from "../../../shell/section.ts"
import { MailPage } from "./mail-page.tsx"
import { mailTitle } from "./text.ts"

declare module "../../../api/routes.ts" {
  interface PackApis {
    mail: typeof MailApi
  }
}

export default defineSection({ name: "mail", title: mailTitle, icon: Mail, key: "m", order: 60, List: MailPage })
