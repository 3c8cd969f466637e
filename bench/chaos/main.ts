import { parseArgs } from "node:util"
import { Effect } from "effect"
import { namesIn, positive, runScript } from "../support/command-line.ts"
import { requirePeers } from "../support/peers.ts"
import { quickCases, seededCase, singleFaultCases, waitingCases } from "./cases.ts"
import { observationsTable, peerCases } from "./peers.ts"
import { type Case, playCase, type Report } from "./world.ts"

const named = [...quickCases, ...singleFaultCases]

const help = `Usage: npm run chaos -- [options]

With no options: ${quickCases.map(({ name }) => name).join(", ")}. Together they have every fault.

  --seeds N       N seeded runs, each with every fault in an order and a timing of its own
  --seed N        the first seed (default 1); alone, just that one
  --only NAMES    named cases or single faults: ${named.map(({ name }) => name).join(", ")}
  --peers         a kill, a freeze and a restart on cronqueue and on the other queues
  --parallel N    busy cases at once (default 4); too many starve the workers, which then recover late
  --verbose       prints each fault as it begins and ends
  --json          prints the results as JSON`

function describe({ name, passed, seconds, jobs, repeats, recoveries, violations, folder, ...peaks }: Report): string {
  const facts = [
    `${jobs} jobs`,
    `${repeats} run again`,
    ...(recoveries.length > 0 ? [`recovery ${recoveries.map((recovery) => recovery.seconds).join(", ")} s`] : []),
    ...(peaks.mostHeld > 0
      ? [`limits reached ${peaks.mostHeld} at once and ${peaks.mostGrantsInASecond} a second`]
      : []),
  ]
  const shown = violations.slice(0, passed ? 1 : 8)
  return [
    `${passed ? "pass" : "FAIL"}  ${name} (${seconds} s): ${facts.join("; ")}`,
    ...shown.map(
      ({ promise, detail }) => `      ${passed ? "caught, as it must be" : `broken, "${promise}"`}: ${detail}`,
    ),
    ...(folder
      ? [`      ${violations.length} violations. The journal, the evidence and the workers' output are in ${folder}`]
      : []),
  ].join("\n")
}

runScript(async () => {
  // Each case that runs at once listens for the exit, to stop its servers.
  process.setMaxListeners(0)
  const { values: flags } = parseArgs({
    options: {
      seeds: { type: "string" },
      seed: { type: "string" },
      only: { type: "string", multiple: true },
      peers: { type: "boolean" },
      parallel: { type: "string", default: "4" },
      verbose: { type: "boolean", default: false },
      json: { type: "boolean" },
      help: { type: "boolean" },
    },
  })
  if (flags.help) {
    console.log(help)
    return true
  }
  const concurrency = Math.ceil(positive("parallel", flags.parallel))
  const runAll = <Result>(tasks: readonly (() => Promise<Result>)[]) =>
    Effect.runPromise(Effect.forEach(tasks, (task) => Effect.promise(task), { concurrency }))

  if (flags.peers) {
    requirePeers()
    const observations = await runAll(peerCases)
    console.log(flags.json ? JSON.stringify(observations, null, 2) : observationsTable(observations))
    return true
  }

  const only = namesIn(
    "only",
    flags.only,
    named.map(({ name }) => name),
  )
  const seeds = flags.seeds ? positive("seeds", flags.seeds) : flags.seed ? 1 : 0
  const chosen = [
    ...named.filter(({ name }) => only?.includes(name)),
    ...Array.from({ length: seeds }, (_, i) => seededCase(positive("seed", flags.seed ?? "1") + i)),
  ]
  const print = flags.json ? console.error : console.log
  const play = async (scenario: Case) => {
    const report = await playCase(scenario, flags.verbose)
    print(describe(report))
    return report
  }
  const cases = chosen.length > 0 ? chosen : quickCases
  const [waiting, busy] = await Promise.all([
    Promise.all(cases.filter((scenario) => waitingCases.includes(scenario)).map(play)),
    runAll(cases.filter((scenario) => !waitingCases.includes(scenario)).map((scenario) => () => play(scenario))),
  ])
  const reports = [...busy, ...waiting]
  const passed = reports.filter((report) => report.passed).length
  print(`${passed} of ${reports.length} passed.`)
  if (flags.json) console.log(JSON.stringify(reports, null, 2))
  return passed === reports.length
})
