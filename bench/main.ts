import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { cpus, totalmem, type } from "node:os"
import { parseArgs } from "node:util"
import { startPostgres } from "../test/support/postgres-server.ts"
import { contenderNames } from "./contenders/names.ts"
import { scenarioSection } from "./report/tables.ts"
import { targetsTable } from "./report/targets.ts"
import type { Results } from "./results.ts"
import { runRounds } from "./run.ts"
import { scenarios } from "./scenarios.ts"
import { namesIn, positive, runScript } from "./support/command-line.ts"
import { query } from "./support/database.ts"
import { requirePeers } from "./support/peers.ts"
import { redisVersion } from "./support/redis.ts"

const help = `Usage: npm run bench -- [options]

  --only NAMES        scenarios, separated by commas (default: all but those marked *)
  --contenders NAMES  ${contenderNames.join(", ")}
  --rounds N          rounds of every scenario (default: each has its own, at most 5)
  --scale N           multiplies sizes and durations; 0.1 gives a quick look
  --json              prints the results as JSON, for "npm run bench:report"

Scenarios:
${scenarios.map(({ name, title, optional }) => `  ${(name + (optional ? " *" : "")).padEnd(22)}${title}`).join("\n")}`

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
      scale: { type: "string", default: "1" },
      json: { type: "boolean" },
      help: { type: "boolean" },
    },
  })
  if (flags.help) {
    console.log(help)
    return true
  }
  const only = namesIn(
    "only",
    flags.only,
    scenarios.map(({ name }) => name),
  )
  const chosen = new Set(namesIn("contenders", flags.contenders, contenderNames) ?? contenderNames)
  const scale = positive("scale", flags.scale)
  if (redisVersion() === undefined && chosen.delete("bullmq-redis")) {
    console.error("BullMQ on Redis is left out: redis-server is not on PATH.")
  }
  const entries = scenarios
    .filter(({ name, optional }) => only?.includes(name) ?? !optional)
    .map((scenario) => ({
      scenario,
      contenders: (scenario.contenders ?? ["cronqueue"]).filter((name) => chosen.has(name)),
      rounds: flags.rounds ? positive("rounds", flags.rounds) : (scenario.rounds ?? 5),
    }))
    .filter(({ contenders }) => contenders.length > 0)
  if (entries.length === 0) throw new Error("None of those contenders takes part in those scenarios.")
  if (entries.some(({ contenders }) => contenders.some((name) => name !== "cronqueue"))) requirePeers()

  const server = await startPostgres({ durable: true })
  const results = {
    setting: await describeSetting(server.url, scale),
    scenarios: await runRounds(entries, server.url, scale),
  }
  await server.stop()
  const text = [...results.scenarios.map(scenarioSection), targetsTable(results)].join("\n\n")
  console.log(flags.json ? JSON.stringify(results, null, 2) : text)
  return results.scenarios.every(({ errors }) => errors.length === 0)
})
