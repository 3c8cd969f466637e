import { it as effectIt } from "@effect/vitest"
import { Effect } from "effect"
import { stat } from "node:fs/promises"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { makeProject } from "../../support/binary.ts"
import { freshPostgresUrl, hasPostgres } from "../../support/databases.ts"

it("the quickstart runs real jobs, retries one, says what to try next, and stops cleanly", async ({
  onTestFinished,
}) => {
  const example = (name: string) => fileURLToPath(new URL(`../../../examples/quickstart/${name}`, import.meta.url))
  const project = await makeProject({}, { CRONQUEUE_LOG_FORMAT: "text" })
  onTestFinished(project.remove)
  const serve = await project.serve(["--config", example("cronqueue.yaml"), "--app", example("app.ts")])
  await serve.printed(/Try these next/)
  const { code, stdout, stderr } = await serve.stop("SIGINT")
  expect(stdout).toMatch(/succeeded: "src holds \d+ files[^]+Greeted newcomer[^]+It worked at attempt 2/)
  expect(stderr).toMatch(/^\d\d:\d\d:\d\d INFO +Job \d+ \(greet\) succeeded$/m)
  expect(code).toBe(0)
})

const config = `
handlers:
  quick: { command: [sh, -c, "touch quick; until [ -e go ]; do sleep 0.05; done"] }
  endless: { command: [sh, -c, "touch endless; sleep 600"] }
`

const migrateServeAndStop = async (url: string) => {
  const project = await makeProject({ "cronqueue.yaml": config }, { DATABASE_URL: url, CRONQUEUE_MIGRATE: "false" })
  try {
    expect(await project.run("tick")).toMatchObject({ code: 1, stderr: expect.stringContaining("cronqueue migrate") })
    expect(await project.json("migrate")).toMatchObject({ applied: expect.arrayContaining([expect.anything()]) })
    expect(await project.spawn("status")).toMatchObject({ code: 1, stderr: "" })

    const [serve] = await Promise.all([
      project.serve([], { CRONQUEUE_SHUTDOWN_GRACE: "3s" }),
      project.start(["enqueue", "--file", "-"], { input: '{"type": "quick"}\n{"type": "endless"}' }).finished,
    ])
    const bothStarted = () => Promise.all(["quick", "endless"].map((name) => stat(join(project.folder, name))))
    await expect.poll(bothStarted, { timeout: 60_000 }).toBeDefined()
    serve.child.kill("SIGTERM")
    await serve.printed(/Stopping/)
    await project.write("go", "")
    expect((await serve.finished).code).toBe(0)
    const [jobs, status] = await Promise.all([project.json("jobs", "list"), project.run("status")])
    expect(status.stdout).toContain("* * * * * cd ")
    expect(status.stdout).not.toContain(url)
    expect(jobs).toMatchObject([
      { type: "endless", state: "ready", attempts: 0 },
      { type: "quick", state: "succeeded" },
    ])
  } finally {
    await project.remove()
  }
}

effectIt.live.skipIf(!hasPostgres)(
  "on SIGTERM a short job finishes, and a long one goes back with no attempt used",
  () => Effect.flatMap(freshPostgresUrl, (url) => Effect.promise(() => migrateServeAndStop(url))),
)
