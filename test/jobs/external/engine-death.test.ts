import { spawnSync } from "node:child_process"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { afterEach, expect, it, vi } from "vitest"
import { makeProjectOnAnyDatabase, type Project } from "../../support/binary.ts"

let project: Project
afterEach(() => project.remove())

const files = {
  "cronqueue.yaml": `
handlers:
  quick: { command: ["true"] }
  stubborn: { command: [sh, -c, "trap '' TERM; sleep 100 & echo $$ $! > pids; wait"] }`,
  "app.ts": `
    import { Layer } from "effect"
    import { existsSync } from "node:fs"
    setInterval(() => { if (existsSync("throw")) throw new Error("from a timer") }, 20).unref()
    export default Layer.empty`,
}

const countRunning = (pids: string) =>
  spawnSync("ps", ["-o", "stat=", "-p", pids.trim().replace(" ", ",")], { encoding: "utf8" }).stdout.match(
    /^\s*[^Z\s]/gm,
  )?.length ?? 0

it.each(["SIGHUP", "SIGKILL", "throw"] as const)(
  "a command and its children end with the engine: %s",
  async (death) => {
    project = await makeProjectOnAnyDatabase(files, { CRONQUEUE_SHUTDOWN_GRACE: "1s" })
    const server = await project.serve(death === "throw" ? ["--app", "app.ts"] : [])
    for (const type of ["quick", "stubborn", "quick"]) await project.json("enqueue", type)
    const readPids = () => readFile(join(project.folder, "pids"), "utf8")
    await vi.waitFor(async () => expect(countRunning(await readPids())).toBe(2), 30_000)

    if (death === "throw") await project.write("throw", "")
    else server.child.kill(death)
    expect((await server.finished).code).toBe({ SIGHUP: 0, SIGKILL: null, throw: 1 }[death])
    await vi.waitFor(async () => expect(countRunning(await readPids())).toBe(0), { timeout: 15_000, interval: 200 })
  },
)
