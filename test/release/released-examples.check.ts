import { execFile } from "node:child_process"
import { rm, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { promisify } from "node:util"
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest"
import { root } from "../../scripts/bundle.ts"
import { makeProject } from "../support/binary.ts"
import { freePort } from "../support/postgres-server.ts"
import { previousReleases } from "../support/previous-releases.ts"

// Without the budget, V8 would spend seconds optimising all of the embedded database.
const withTypeScript = ["--wasm-tiering-budget=1000000000", "--import", join(root, "node_modules/tsx/dist/loader.mjs")]

// Each is unpacked without its package.json, so `cronqueue` is dist/.
describe.each(previousReleases)("the examples of $version, unchanged, on today's build", ({ isHere, unpack }) => {
  const it = test.skipIf(!isHere)
  let folder = ""
  beforeAll(() => void (folder = unpack("examples")))
  afterAll(() => rm(folder, { recursive: true, force: true }))

  const example = (path: string) => join(folder, "examples", path)
  const node = (cwd: string, ...args: Array<string>) =>
    promisify(execFile)(process.execPath, args, { cwd }).then(
      ({ stdout }) => stdout,
      ({ message, stdout }) => Promise.reject(new Error(`${message}\n${stdout}`)),
    )
  const projectOf = async (command: [string, ...Array<string>], variables: Record<string, string> = {}) => {
    const project = await makeProject({}, variables, command)
    onTestFinished(project.remove)
    return project
  }
  const withBinary = (variables?: Record<string, string>) =>
    projectOf([process.execPath, join(root, "dist/bin/cronqueue.js")], variables)

  it("compile against its declarations", async () => {
    const config = { extends: join(root, "tsconfig.json"), include: ["examples"] }
    await writeFile(join(folder, "tsconfig.json"), JSON.stringify(config))
    const files = await node(folder, join(root, "node_modules/typescript/bin/tsc"), "--listFiles")
    expect(files).toContain(join(root, "dist/index.d.ts"))
  })

  it("the service signs a customer up, and sends the welcome", async () => {
    const port = String(await freePort())
    const project = await projectOf([process.execPath], { PORT: port })
    const service = project.start([...withTypeScript, example("service/main.ts")])
    await service.printed(/Listening/)
    await fetch(`http://127.0.0.1:${port}/customers`, { method: "POST", body: '{"email": "you@example.com"}' })
    await service.printed(/To you@example.com: Welcome/)
  })

  it("the service's own test passes", async () => {
    await writeFile(join(folder, "vitest.config.js"), "export default { test: { testTimeout: 120_000 } }")
    expect(await node(folder, join(root, "node_modules/vitest/vitest.mjs"), "run", "billing")).toContain("1 passed")
  })

  it("the quickstart runs its jobs", async () => {
    const project = await withBinary()
    const serve = await project.serve([
      "--config",
      example("quickstart/cronqueue.yaml"),
      "--app",
      example("quickstart/app.ts"),
    ])
    await serve.printed(/Try these next/)
    expect((await serve.stop("SIGINT")).stdout).toMatch(/Greeted newcomer[^]+It worked at attempt 2/)
  })

  it("the plugin can be installed, and its own test passes", async () => {
    const plugin = example("plugin-reminders")
    expect(await (await withBinary()).spawn("plugins", "check", plugin)).toMatchObject({ code: 0 })
    const args = [...withTypeScript, "--test", "--test-reporter=tap", "reminders.test.ts"]
    expect(await node(plugin, ...args)).toContain("# pass 1")
  })
})
