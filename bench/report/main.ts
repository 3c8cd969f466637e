// Usage: npm run bench:report -- [results.json ...]
// Merges the output of "npm run bench -- --json" into bench/results.json, and writes the tables and the chart from it.
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { contenderNames, contenders } from "../contenders/names.ts"
import type { Results, ScenarioResult } from "../results.ts"
import { scenarios } from "../scenarios.ts"
import { runScript } from "../support/command-line.ts"
import { chart } from "./chart.ts"
import { scenarioSection, table } from "./tables.ts"
import { targetsTable } from "./targets.ts"

const inRepository = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url))
const [stored, page] = [inRepository("bench/results.json"), inRepository("docs/performance.md")]

function read(file: string): Results {
  const text = readFileSync(file, "utf8")
  if (!text.startsWith("{")) throw new Error(`${file} is not JSON. Make it with "npm run --silent bench -- --json".`)
  const results: Results = JSON.parse(text)
  if (results.setting.scale !== 1) throw new Error(`${file} was measured with --scale, so its tables would mislead.`)
  return results
}

/** A scenario's newest result wins. The setting is that of the newest run with the plain drain in it. */
function merge(runs: readonly Results[]): Results {
  const newest = (name: string) =>
    runs
      .flatMap(({ setting, scenarios: measured }) => measured.map((scenario) => ({ setting, ...scenario })))
      .findLast((scenario) => scenario.name === name)
  const main = runs.findLast((run) => run.scenarios.some(({ name }) => name === "drain"))
  if (main === undefined) throw new Error(`No results have the "drain" scenario. Pass the JSON of a full run.`)
  return {
    setting: main.setting,
    scenarios: scenarios.flatMap(({ name, title, method }) => {
      const result = newest(name)
      return result ? [{ ...result, title, method }] : []
    }),
  }
}

const platform = ({ machine, versions }: Results["setting"]) =>
  `${machine}, Node ${versions.Node} and PostgreSQL ${versions.PostgreSQL}`

/** Says so where a scenario was not measured on the platform that the page names. */
function withOwnSetting(scenario: ScenarioResult, usual: Results["setting"]): ScenarioResult {
  const own = platform(scenario.setting ?? usual)
  return own === platform(usual) ? scenario : { ...scenario, method: `${scenario.method} Measured on ${own}.` }
}

runScript(async () => {
  const results = merge([...(existsSync(stored) ? [stored] : []), ...process.argv.slice(2)].map(read))
  const { machine, versions, date, commit } = results.setting
  const software = Object.entries(versions).map(([name, version]) => `${name} ${version}`)
  const blocks: Record<string, string> = {
    targets: targetsTable(results),
    setting: [
      `Measured on ${date} at commit ${commit}, on ${machine}, with ${software.join(", ")}.`,
      table([
        ["contender", "`--contenders`", "settings"],
        ...contenderNames.map((name) => [contenders[name].label, `\`${name}\``, contenders[name].settings]),
      ]),
    ].join("\n\n"),
    figures: results.scenarios
      .map((scenario) => scenarioSection(withOwnSetting(scenario, results.setting)))
      .join("\n\n"),
  }
  const generated = /(<!-- generated: (\w+) -->)[^]*?(<!-- end -->)/g
  const text = readFileSync(page, "utf8").replace(generated, (_, open, name, close) =>
    [open, blocks[name], close].join("\n\n"),
  )
  writeFileSync(page, text)
  writeFileSync(inRepository("docs/performance.svg"), chart(results))
  writeFileSync(stored, JSON.stringify(results, null, 2) + "\n")
  console.log("Wrote docs/performance.md, docs/performance.svg and bench/results.json.")
  return true
})
