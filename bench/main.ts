import { spawnSync } from "node:child_process"
import { readFileSync, writeFileSync } from "node:fs"
import { cpus, totalmem, type } from "node:os"
import { parseArgs } from "node:util"
import { startPostgres } from "../test/support/postgres-server.ts"
import { contenderNames } from "./contenders/names.ts"
import { scenarioSections } from "./report/tables.ts"
import { targetsTable } from "./report/targets.ts"
import type { Results } from "./results.ts"
import { runRounds } from "./run.ts"
import type { Scenario } from "./scenario.ts"
import { scenarios } from "./scenarios.ts"
import { namesIn, positive, runScript } from "./support/command-line.ts"
import { query } from "./support/database.ts"
import { requirePeers } from "./support/peers.ts"
import { redisVersion } from "./support/redis.ts"

const families = [...new Set(scenarios.flatMap(({ variant }) => variant?.of ?? []))]

const helpLine = ({ name, title, variant, optional }: Scenario) =>
  `  ${(name + (optional ? " *" : "")).padEnd(32)}${title}${variant ? `: ${variant.label}` : ""}`

const help = `Usage: npm run bench -- [options]

  --only NAMES        scenarios, separated by commas (default: all but those marked *)
  --all               every scenario and every contender, with those that last ten minutes each
  --contenders NAMES  ${contenderNames.join(", ")}
  --rounds N          rounds of every scenario (default: each has its own, usually 3)
  --minutes N         repeats no scenario after this time (default: 12, or no limit with --rounds or --all)
  --scale N           multiplies sizes and durations; 0.1 gives a quick look
  --together          runs a round's measurements at the same time, to shorten those that last ten minutes
  --out FILE          keeps the results as JSON while they come, for "npm run bench:report"

Scenarios:
${scenarios.map(helpLine).join("\n")}

These stand for all the scenarios that begin with them: ${families.join(", ")}.`

async function describeSetting(serverUrl: string, scale: number): Promise<Results["setting"]> {
  const [server] = await query<{ server_version: string }>(serverUrl, "show server_version")
  const manifest: { dependencies: Record<string, string> } = JSON.parse(
    readFileSync(new URL("package.json", import.meta.url), "utf8"),
  )
  const commit: string | null = spawnSync("git", ["rev-parse", "--short", "HEAD"], { encoding: "utf8" }).stdout
  const redis = redisVersion()
  return {
    date: new Date().toISOString().slice(0, 10),
    commit: commit?.trim() ?? "",
    machine: `${cpus().length} cores of ${cpus()[0]?.model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}`,
    versions: {
      Node: process.versions.node,
      PostgreSQL: server?.server_version.split(" ")[0] ?? "",
      ...(redis ? { Redis: redis } : {}),
      ...manifest.dependencies,
    },
    scale,
  }
}

runScript(async () => {
  const { values: flags } = parseArgs({
    options: {
      only: { type: "string", multiple: true },
      contenders: { type: "string", multiple: true },
      rounds: { type: "string" },
      minutes: { type: "string" },
      scale: { type: "string", default: "1" },
      all: { type: "boolean", default: false },
      together: { type: "boolean", default: false },
      out: { type: "string" },
      help: { type: "boolean" },
    },
  })
  if (flags.help) {
    console.log(help)
    return true
  }
  const only = namesIn("only", flags.only, [...scenarios.map(({ name }) => name), ...families])
  const chosen = new Set(namesIn("contenders", flags.contenders, contenderNames) ?? contenderNames)
  const scale = positive("scale", flags.scale)
  const usualMinutes = flags.rounds || flags.all ? Infinity : 12
  const limitMs = (flags.minutes ? positive("minutes", flags.minutes) : usualMinutes) * 60_000
  const withReferences = flags.all || flags.contenders !== undefined
  if (redisVersion() === undefined && chosen.delete("bullmq-redis") && flags.all) {
    console.error("BullMQ on Redis is left out: redis-server is not on PATH.")
  }
  const isWanted = ({ name, variant, optional }: Scenario) =>
    only?.some((wanted) => wanted === name || wanted === variant?.of) ?? (flags.all || !optional)
  const contendersOf = ({ contenders = ["cronqueue"], references = [] }: Scenario) =>
    [...contenders, ...(withReferences ? references : [])].filter((name) => chosen.has(name))
  const entries = scenarios
    .filter(isWanted)
    .map((scenario) => ({
      scenario,
      contenders: contendersOf(scenario),
      rounds: flags.rounds ? positive("rounds", flags.rounds) : (scenario.rounds ?? 3),
      once: flags.rounds ? [] : (scenario.once ?? []),
    }))
    .filter(({ contenders }) => contenders.length > 0)
  if (entries.length === 0) throw new Error("None of those contenders takes part in those scenarios.")
  if (entries.some(({ contenders }) => contenders.some((name) => !name.startsWith("cronqueue")))) requirePeers()

  const server = await startPostgres({ durable: true })
  const setting = await describeSetting(server.url, scale)
  const save = (measured: Results["scenarios"]) => {
    if (flags.out) writeFileSync(flags.out, JSON.stringify({ setting, scenarios: measured } satisfies Results, null, 2))
  }
  save([])
  const options = { serverUrl: server.url, scale, together: flags.together, limitMs, onProgress: save }
  const results = { setting, scenarios: await runRounds(entries, options) }
  await server.stop()
  console.log([...scenarioSections(results.scenarios), targetsTable(results)].join("\n\n"))
  return results.scenarios.every(({ errors }) => errors.length === 0)
})
