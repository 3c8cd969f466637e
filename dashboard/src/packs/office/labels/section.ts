import { Tags } from "lucide-react"
import type { LabelsApi } from "../../../../../src/jobs/office/nav/api.ts"
import { defineSection } from "../../../shell/section.ts"
import { LabelsPage } from "./labels-page.tsx"
import { labelsTitle } from "./text.ts"

declare module "../../../api/routes.ts" {
  interface PackApis {
    labels: typeof LabelsApi
  }
}

export default defineSection({ name: "labels", title: labelsTitle, icon: Tags, key: "e", order: 80, List: LabelsPage })
