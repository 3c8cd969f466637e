import { readdir, readFile } from "node:fs/promises"
import { join } from "node:path"
import { expect, it } from "vitest"

const root = join(import.meta.dirname, "../..")

/** A noun and a verb in quotes, such as "job.retry", on a line that writes to the audit log or hands an action on. */
const actionsIn = (source: string) =>
  source
    .split("\n")
    .filter((line) => /\b(audit|changed|act)\(|cronqueue\.audit \(/.test(line))
    .flatMap((line) => line.match(/(?<=["'])[a-z_-]+\.[a-zA-Z_-]+(?=["'])/g) ?? [])

it("every action that the server writes in the audit log has words in the dashboard", async () => {
  const files = (await readdir(join(root, "src"), { recursive: true })).filter((file) => /\.(ts|sql)$/.test(file))
  const sources = await Promise.all(files.map((file) => readFile(join(root, "src", file), "utf8")))
  const actions = [...new Set(sources.flatMap(actionsIn))]
  const words = await readFile(join(root, "dashboard/src/pages/audit/text.ts"), "utf8")
  expect(actions).toContain("job.retry")
  expect(actions.filter((action) => !words.includes(`"${action}":`))).toEqual([])
})
