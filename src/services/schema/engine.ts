import type { MigrationSet } from "../database/migrations.ts"
import { textFile } from "../database/text-file.ts"

const manifest: { version: string } = JSON.parse(textFile(import.meta.url, "../../../package.json"))

/** In the order in which they are installed. A view or a type has to come before the functions that name it. */
const functions: ReadonlyArray<string> = [
  textFile(import.meta.url, "../queue/history/large-payloads.sql"),
  textFile(import.meta.url, "../queue/history/partitions.sql"),
]

/** The engine's own schema. */
export const engine: MigrationSet = {
  name: "cronqueue",
  schema: "cronqueue",
  steps: [
    { name: "queue", sql: textFile(import.meta.url, "../database/migrations/001-queue.sql") },
    {
      name: "history",
      sql: textFile(import.meta.url, "../database/migrations/003-history.sql"),
      breaksOlderBuilds: true,
    },
  ],
  functions: { version: manifest.version, sql: functions.join("\n") },
}
