import { defineConfig } from "vitest/config"
import base from "../../vitest.config.ts"

// These check what is shipped, and need a build or the registry, so `npm test` leaves them out.
export default defineConfig({ test: { ...base.test, include: ["test/release/*.check.ts"], hookTimeout: 420_000 } })
