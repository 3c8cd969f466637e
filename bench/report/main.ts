// Usage: npm run bench:report -- [results.json ...]
// Merges the files that "npm run bench -- --out" wrote into bench/results.json, and fills the pages and the chart from it.
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import type { Results } from "../results.ts"
import { scenarios } from "../scenarios.ts"
import { runScript } from "../support/command-line.ts"
import { blocksOf } from "./blocks.ts"
import { chart } from "./chart.ts"

const inRepository = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url))
const stored = inRepository("bench/results.json")
const pages = ["README.md", "docs/performance.md", "bench/README.md"]

function read(file: string): Results {
  const text = readFileSync(file, "utf8")
  if (!text.startsWith("{")) throw new Error(`${file} is not JSON. Make it with "npm run bench -- --out FILE".`)
  const results: Results = JSON.parse(text)
  if (results.setting.scale !== 1) throw new Error(`${file} was measured with --scale, so its tables would mislead.`)
  return results
}

/**
 * A scenario's last result wins, and keeps the method and the setting that it was measured with.
 * The main run is the last that has the plain drain in it.
 */
function merge(runs: readonly Results[]): Results {
  const measured = runs.flatMap((run) => run.scenarios.map((scenario) => ({ setting: run.setting, ...scenario })))
  const last = (name: string) => measured.findLast((scenario) => scenario.name === name)
  const setting = last("drain")?.setting ?? runs[0]?.setting
  if (setting === undefined) throw new Error(`There are no results. Pass a file from "npm run bench -- --out FILE".`)
  return { setting, scenarios: scenarios.flatMap(({ name }) => last(name) ?? []) }
}

function fill(page: string, blocks: Record<string, string | undefined>): void {
  const generated = /(<!-- generated: (\w+) -->)[^]*?(<!-- end -->)/g
  const text = readFileSync(inRepository(page), "utf8").replace(generated, (whole, open, name, close) => {
    const block = blocks[name]
    if (block === undefined) console.error(`${page}: "${name}" is left as it was, because a figure for it is missing.`)
    // A table would take in a marker on the line after it.
    return block === undefined ? whole : [open, block, close].join(block.endsWith("|") ? "\n\n" : "\n")
  })
  writeFileSync(inRepository(page), text)
}

runScript(async () => {
  const results = merge([...(existsSync(stored) ? [stored] : []), ...process.argv.slice(2)].map(read))
  const blocks = blocksOf(results)
  for (const page of pages) fill(page, blocks)
  writeFileSync(inRepository("docs/performance.svg"), chart(results))
  writeFileSync(stored, JSON.stringify(results, null, 2) + "\n")
  console.log(`Wrote ${pages.join(", ")}, docs/performance.svg and bench/results.json.`)
  return true
})
