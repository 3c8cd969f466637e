import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { freePort, untilPrinted } from "../../test/support/postgres-server.ts"

/** Undefined where redis-server is not on PATH. */
export function redisVersion(): string | undefined {
  const printed: string | null = spawnSync("redis-server", ["--version"], { encoding: "utf8" }).stdout
  return printed?.match(/v=(\S+)/)?.[1]
}

/** A throwaway Redis that syncs its log once a second, so unlike PostgreSQL it can lose a second of work. */
export async function startRedis() {
  const cwd = mkdtempSync(join(tmpdir(), "cronqueue-redis-"))
  const port = await freePort()
  const server = spawn("redis-server", ["--bind", "127.0.0.1", "--port", String(port), "--appendonly", "yes"], { cwd })
  const kill = () => server.kill("SIGKILL")
  process.on("exit", kill)
  await untilPrinted(server, "Ready to accept connections")
  return {
    url: `redis://127.0.0.1:${port}`,
    stop: async () => {
      process.off("exit", kill)
      if (kill()) await once(server, "exit")
      rmSync(cwd, { recursive: true, force: true })
    },
  }
}
