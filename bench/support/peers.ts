import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { join } from "node:path"
import manifest from "../package.json" with { type: "json" }

/** Installs the other queues the first time that they are needed. They are no dependency of the project. */
export function requirePeers(): void {
  const cwd = join(import.meta.dirname, "..")
  if (Object.keys(manifest.dependencies).every((name) => existsSync(join(cwd, "node_modules", name)))) return
  console.error("Installing the other queues in bench/.")
  const { status } = spawnSync("npm", ["ci", "--no-audit", "--no-fund"], { cwd, stdio: ["ignore", 2, 2] })
  if (status !== 0)
    throw new Error(`"npm ci" failed in bench/. To run without the other queues, add --contenders cronqueue.`)
}
