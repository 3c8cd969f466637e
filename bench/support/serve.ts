import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import type { Trial } from "../scenario.ts"
import { dist } from "./built.ts"

const binary = join(dist, "bin/cronqueue.js")

/** The environment of an office on this database. NAV's address is a closed port, unless a simulator's is given. */
export const officeEnv = (url: string, navUrl = "http://127.0.0.1:9") => ({
  PATH: process.env.PATH,
  DATABASE_URL: url,
  CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
  NAV_BASE_URL: navUrl,
  NAV_M2M_BASE_URL: "http://127.0.0.1:9",
  MNB_URL: "http://127.0.0.1:9",
  NAV_REQUESTS_PER_SECOND: "off",
})

export async function importCompanies(env: NodeJS.ProcessEnv, lines: readonly string[]) {
  const importing = promisify(execFile)(process.execPath, [binary, "companies", "import", "-"], { env })
  importing.child.stdin?.end(lines.join("\n"))
  await importing
}

/** The binary's `serve` in a process of its own, until the measurement ends. */
export async function serve(trial: Trial, env: NodeJS.ProcessEnv) {
  const engine = spawn(process.execPath, [binary, "serve", "--port", "0"], { env })
  trial.defer(() => engine.kill("SIGKILL") && once(engine, "exit"))
  const origin = await new Promise<string>((resolve, reject) => {
    for (const stream of [engine.stdout, engine.stderr]) {
      stream.on("data", (text) => {
        const address = /http:\/\/127\.0\.0\.1:\d+/.exec(String(text))
        if (address) resolve(address[0])
      })
    }
    engine.on("exit", () => reject(new Error("serve ended before it listened.")))
  })
  const peakMegabytes = () =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${engine.pid}/status`, "utf8"))?.[1]) / 1024
  return { origin, peakMegabytes }
}
