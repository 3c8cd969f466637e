import { readFile, stat } from "node:fs/promises"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { type Finished, makeProject, type Project, type Running } from "../../support/binary.ts"
import { freePort } from "../../support/postgres-server.ts"

const config = `
handlers:
  note:
    command: [sh, -c, 'cat >> notes; echo noted; echo "{\\"found\\": 1}" > $CRONQUEUE_RESULT']
  refuse: { command: [sh, -c, "echo no such customer >&2; exit 65"] }
`

// The project has no node_modules, and the second file is plain JavaScript.
const app = `
import { Job } from "cronqueue"
import { Effect, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { refusal } from "./refusal.mjs"

const Double = Job.make("double", { payload: Schema.Struct({ n: Schema.Int }), errors: { SqlError: "transient" } })
export default Double.toLayer(({ n }: { n: number }) =>
  n < 0 ? Effect.fail(refusal) : SqlClient.use((sql) => Effect.map(sql\`select \${n}::int * 2 as n\`, ([row]) => row.n)))
`
const refusal = `
import { JobError } from "cronqueue"
export const refusal = new JobError({ class: "permanent", message: "No negative numbers." })
`

const expectOneLine = ({ code, stdout, stderr }: Finished, cause: string, exitCode = 1) => {
  expect(stderr).toMatch(/^cronqueue: [^\n]+\n$/)
  expect(stderr).toContain(cause)
  expect({ code, stdout }).toEqual({ code: exitCode, stdout: "" })
}

describe("from a second terminal, while serve holds the embedded database", () => {
  let project: Project
  let serve: Running & { url: string }

  beforeAll(async () => {
    project = await makeProject({ "cronqueue.yaml": config, "app.ts": app, "refusal.mjs": refusal })
    // The other commands are given neither the token nor the app.
    serve = await project.serve(["--manual", "--app", "app.ts"], {
      CRONQUEUE_ADMIN_TOKEN: "a token that only serve has",
    })
  })
  afterAll(() => project.remove())

  it("a job is enqueued, run by a tick, listed, explained and retried", async () => {
    await project.write(
      "jobs.jsonl",
      '{"payload": {"n": 21}}\n{"payload": {"n": -1}}\n{"type": "refuse", "tenant": "acme"}\n',
    )
    const { ids } = await project.json<{ ids: Array<number> }>("enqueue", "double", "--file", "jobs.jsonl")
    expect(await project.json("tick")).toMatchObject({ locked: false, processed: 3, succeeded: 1, failed: 2 })

    const [list, doubled, shown, why] = await Promise.all([
      project.json("jobs", "list", "--state", "failed"),
      project.json("jobs", "show", `${ids[0]}`),
      project.run("jobs", "show", `${ids[2]}`),
      project.run("why", `${ids[1]}`),
    ])
    expect(list).toMatchObject([
      { id: ids[2], type: "refuse", tenant: "acme", state: "failed", attempts: 1, runAt: expect.stringMatching(/Z$/) },
      { id: ids[1], payload: { n: -1 }, error: "No negative numbers." },
    ])
    expect(doubled).toMatchObject({ state: "succeeded", result: 42 })
    expect(shown.stdout).toMatch(/Attempt 1: failed[^]+no such customer/)
    expect(why.stdout).toContain("No negative numbers.")
    expect(await project.json("jobs", "retry", "--all", "--type", "refuse")).toEqual({ changed: 1 })
    expect(await project.json("jobs", "cancel", `${ids[2]}`)).toMatchObject({ state: "cancelled" })
  })

  it("a batch with a feature key and a completion notice is made and followed", async () => {
    await project.write("items.jsonl", '{"payload": 1}\n{"payload": 2}\n{"payload": 3, "user": "bob"}\n')
    await Promise.all([
      project.json("recipients", "set", "ann", "--email", "ann@example.com", "--tenant", "acme"),
      project.json("entitlements", "grant", "ann", "year-end"),
    ])
    const owner = ["--tenant", "acme", "--user", "ann", "--feature", "year-end", "--notify", "ann@example.com"]
    const watching = project.start([
      "batches",
      "create",
      "Year end",
      "--type",
      "note",
      "--file",
      "items.jsonl",
      ...owner,
      "--watch",
    ])
    await watching.printed(/0% 0\/3/)
    await project.json("tick")
    const { stdout, stderr } = await watching.finished
    expect(stderr).toContain("100% 3/3")
    expect(stdout).toMatch(/Completed +2\nFailed +0\nSkipped +1\nFound +2/)

    const [inbox, outbox] = await Promise.all([
      project.run("notifications", "list", "--user", "ann"),
      project.json("notifications", "outbox"),
    ])
    expect(inbox.stdout).toContain("Year end")
    expect(outbox).toMatchObject([{ to: ["ann@example.com"], subject: expect.stringContaining("Year end") }])
  })

  it("switches, pauses, weights and groups take effect", async () => {
    const [job, , weight, group] = await Promise.all([
      project.json<{ id: number }>("enqueue", "note", "--tenant", "held", "--priority", "-5"),
      project.json("pause", "--tenant", "held"),
      project.json("weights", "set", "held", "3"),
      project.json("groups", "add", "north", "a", "b"),
      project.json("switch", "master", "off"),
    ])
    expect([weight, group]).toEqual([
      { tenant: "held", weight: 3 },
      { name: "north", tenants: ["a", "b"] },
    ])
    const [why, status] = await Promise.all([project.run("why", `${job.id}`), project.run("status")])
    expect(why.stdout).toMatch(/master[^]+paused/)
    expect(status).toMatchObject({ code: 0, stdout: expect.stringContaining("The master switch is off") })
    await Promise.all([project.json("resume", "--tenant", "held"), project.json("switch", "master", "on")])
    expect(await project.json("tick")).toMatchObject({ succeeded: 1 })
  })

  it("bad input gets one line, and enqueues nothing", async () => {
    await project.write("bad.jsonl", '{"payload": {"n": 1}, "key": "half"}\n\n{"payload": {"n": "one"}}\n')
    const [mistyped, file, flag, long, second] = await Promise.all([
      project.run("enqueue", "noet"),
      project.run("enqueue", "double", "--file", "bad.jsonl"),
      project.spawn("enqueue", "note", "--at", "03/04/2027"),
      project.run("enqueue", "note", "--tenant", "t".repeat(201)),
      project.run("serve", "--port", "0"),
    ])
    expectOneLine(mistyped, 'Did you mean "note"?')
    expectOneLine(file, "bad.jsonl, line 3: ")
    expectOneLine(flag, "a time with the year first", 2)
    expectOneLine(long, "Invalid tenant. Expected at most 200 characters.")
    expectOneLine(second, `Another cronqueue serve (process ${serve.child.pid})`)
    expect(await project.json("jobs", "list", "--search", "half")).toEqual([])
  })

  it("the way in is open only to who can read the data folder", async () => {
    const file = join(project.folder, ".cronqueue/holder.json")
    const { port } = JSON.parse(await readFile(file, "utf8")) as { port: number }
    expect((await stat(file)).mode & 0o777).toBe(0o600)
    expect((await fetch(`http://127.0.0.1:${port}/api/v1/jobs`)).status).toBe(401)
    expect((await fetch(`${serve.url}/healthz`)).status).toBe(200)
  })

  it("after serve is killed, short commands take turns at the folder and find everything", async () => {
    const { stderr } = await serve.stop("SIGKILL")
    for (const line of stderr.trimEnd().split("\n")) expect(JSON.parse(line)).toHaveProperty("level")
    const ended = await Promise.all([1, 2].map(() => project.spawn("enqueue", "note", "--key", "once", "--json")))
    expect(ended).toMatchObject([{ code: 0 }, { code: 0 }])
    const both = ended.map(({ stdout }) => JSON.parse(stdout) as { id: number })
    expect(both[0]?.id).toBe(both[1]?.id)
    expect(both[0]?.id).toBeGreaterThan(7)
  })

  it("while a tick runs, a second is locked out and other commands go through the first", async () => {
    await project.write(
      "waiting.yaml",
      "handlers:\n  note: { command: [sh, -c, 'touch started; until [ -e go ]; do sleep 0.05; done'] }",
    )
    const first = project.start(["tick", "--config", "waiting.yaml", "--json"])
    const started = expect.poll(() => stat(join(project.folder, "started")), { timeout: 60_000 }).toBeDefined()
    expect(await Promise.race([started.then(() => "started"), first.finished])).toBe("started")
    const [second, running] = await Promise.all([
      project.run("tick"),
      project.json("jobs", "list", "--state", "running"),
    ])
    expect(second).toMatchObject({ code: 0, stdout: expect.stringContaining("Locked out") })
    expect(running).toHaveLength(1)
    await project.write("go", "")
    expect(JSON.parse((await first.finished).stdout)).toMatchObject({ locked: false, succeeded: 1 })
  })
})

it("the bundled binary can load the code of every command", async ({ onTestFinished }) => {
  const project = await makeProject()
  onTestFinished(project.remove)
  expect(await project.spawn("--completions", "bash")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("move-to-postgres"),
    stderr: "",
  })
})

it("a broken config file, app or database gets one line, and leaves no data folder", async ({ onTestFinished }) => {
  const project = await makeProject({
    "broken.yaml": "handlers:\n  a:\n    comand: [x]\n",
    "throws.ts": "export default (",
    "no-layer.js": "export default {}",
  })
  onTestFinished(project.remove)
  const env = { DATABASE_URL: `postgres://user:hunter2@127.0.0.1:${await freePort()}/db` }
  const [yaml, throws, noLayer, database] = await Promise.all([
    project.run("tick", "--config", "broken.yaml"),
    project.spawn("tick", "--app", "throws.ts"),
    project.run("tick", "--app", "no-layer.js"),
    project.runWith(env, "status"),
  ])
  expectOneLine(yaml, "broken.yaml:3:5: handlers.a.comand: Unknown key")
  expectOneLine(throws, "Cannot load throws.ts")
  expectOneLine(noLayer, "must export a Layer")
  expectOneLine(database, "127.0.0.1")
  expect(database.stderr).not.toContain("hunter2")
  await expect(stat(join(project.folder, ".cronqueue"))).rejects.toThrow("ENOENT")
})
