import { Puzzle } from "lucide-react"
import type { PluginsApi } from "../../../../../src/jobs/plugins/api.ts"
import { defineSection } from "../../../shell/section.ts"
import { PluginJobPage } from "./plugin-job-page.tsx"
import { PluginsPage } from "./plugins-page.tsx"
import { pluginsTitle } from "./text.ts"

declare module "../../../api/routes.ts" {
  interface PackApis {
    plugins: typeof PluginsApi
  }
}

export default defineSection({
  name: "plugins",
  title: pluginsTitle,
  icon: Puzzle,
  key: "p",
  order: 10,
  needs: "GET /plugins",
  List: PluginsPage,
  One: PluginJobPage,
})
