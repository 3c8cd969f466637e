import { describe } from "vitest"
import { useChromium } from "./browser.ts"

// One test file, so that the page is built and the browser started once. Vite allows one build of a project at a time.
useChromium()

const topics = {
  "jobs and batches": () => import("./jobs.cases.ts"),
  "dependencies and sequences": () => import("./order.cases.ts"),
  schedules: () => import("./schedules.cases.ts"),
  "companies and plugins": () => import("./packs.cases.ts"),
  "tokens and hostile text": () => import("./access.cases.ts"),
  "all pages": () => import("./shell.cases.ts"),
}

describe.each(Object.entries(topics))("the dashboard: %s", async (_, declareTests) => {
  await declareTests()
})
