import { dirname, join } from "node:path"
import { Effect, FileSystem } from "effect"
import { Plugins } from "../../jobs/plugins/index.ts"

const manifest = {
  id: "deadlines",
  name: { en: "Deadlines", hu: "Határidők" },
  description: { en: "Counts down to the monthly VAT return.", hu: "Visszaszámol a havi áfabevallásig." },
  version: "1.0.0",
  author: "cronqueue",
  entry: "dist/index.iife.js",
  icon: "Calendar",
  permissions: ["scheduler"],
  scheduledJobs: [
    {
      id: "vat-return",
      handler: "vatReturn",
      schedule: "*/5 * * * *",
      description: { en: "Days until the VAT return", hu: "Napok az áfabevallásig" },
    },
  ],
}

const jobs = `
export async function vatReturn({ scheduledFor }, { logger }) {
  const now = new Date(scheduledFor)
  const due = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + (now.getUTCDate() >= 20 ? 1 : 0), 20))
  logger.info("The next return is due on " + due.toISOString().slice(0, 10))
  return { summary: "Days left: " + Math.ceil((due - now) / 86400000) }
}`

/** Installs a small plugin and runs its job once. */
export const addPlugin = Effect.gen(function* () {
  const files = yield* FileSystem.FileSystem
  const folder = yield* files.makeTempDirectoryScoped()
  for (const [path, text] of Object.entries({ "manifest.json": JSON.stringify(manifest), "server/jobs.js": jobs })) {
    yield* files.makeDirectory(dirname(join(folder, path)), { recursive: true })
    yield* files.writeFileString(join(folder, path), text)
  }
  yield* Plugins.install(folder)
  yield* Plugins.runNow(manifest.id, "vat-return")
}).pipe(Effect.scoped)
