import { Sunrise } from "lucide-react"
import type { TodayApi } from "../../../../../src/jobs/office/today/api.ts"
import { rarely, useLive } from "../../../api/live.ts"
import { defineSection } from "../../../shell/section.ts"
import { todayTitle } from "./text.ts"
import { shownAtFirst, TodayPage } from "./today-page.tsx"

declare module "../../../api/routes.ts" {
  interface PackApis {
    today: typeof TodayApi
  }
}

export default defineSection({
  name: "today",
  title: todayTitle,
  icon: Sunrise,
  key: "t",
  order: 10,
  List: TodayPage,
  useBadge() {
    // The same request as the page's, so that one answer serves both.
    const sections = useLive("GET /today", { query: { limit: shownAtFirst } }, rarely).data?.sections ?? []
    return { count: sections.reduce((sum, { total }) => sum + total, 0), tone: "warn" }
  },
})
