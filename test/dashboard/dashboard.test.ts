import { describe } from "vitest"
import { useChromium } from "./browser.ts"

// One test file, so that the page is built and the browser started once. Vite allows one build of a project at a time.
useChromium()

const topics = import.meta.glob("./**/*.cases.ts")

describe.each(Object.entries(topics))("the dashboard: %s", async (_, declareTests) => {
  await declareTests()
})
