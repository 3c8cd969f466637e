import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Layer, Logger, ManagedRuntime } from "effect"
import { FetchHttpClient } from "effect/http"
import { SqlClient } from "effect/sql"
import { spawnSync } from "node:child_process"
import { once } from "node:events"
import { mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises"
import { createServer, type IncomingHttpHeaders } from "node:http"
import type { AddressInfo } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { Webhook } from "standardwebhooks"
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest"
import { type Cronqueue, Engine, Jobs, Notifications, Schedules, Source, Switches } from "../../../src/index.ts"
import { loadConfig } from "../../../src/jobs/external/index.ts"
import { embedded } from "../../support/databases.ts"

const secret = `whsec_${Buffer.from("a key that only this test knows!").toString("base64")}`
const folder = await realpath(await mkdtemp(join(tmpdir(), "cronqueue-handlers-")))

// The host: it answers as the job's payload says, and lists `entries` as a source.
const requests: Array<{ url: string; headers: IncomingHttpHeaders; body: string }> = []
let entries = "[]"
const host = createServer((request, response) => {
  void text(request).then((body) => {
    requests.push({ url: request.url ?? "", headers: request.headers, body })
    if (request.method === "GET") return response.end(entries)
    const { payload } = JSON.parse(body) as { payload: { status?: number; headers?: {}; reply?: string; act?: string } }
    if (payload.act === "hang") return undefined
    if (payload.act === "drop") return response.destroy()
    return response
      .writeHead(payload.status ?? 200, payload.headers)
      .end(payload.act === "flood" ? "x".repeat(3e6) : payload.reply)
  })
})
await once(host.listen(0, "127.0.0.1"), "listening")
const address = `127.0.0.1:${(host.address() as AddressInfo).port}`

await writeFile(
  join(folder, "cronqueue.yaml"),
  `
x-shell: &shell { command: [sh, -c, 'eval "$(sed -e "s/^\\"//" -e "s/\\"$//")"'] }
handlers:
  shell: { <<: *shell, env: { EXTRA: given } }
  slow: { <<: *shell, timeoutSeconds: 0.5, attempts: 1 }
  eager: { <<: *shell, retry: { firstSeconds: 0.001 }, attempts: { transient: 4 } }
  echo: { command: [sh, -c, 'printf "{\\"data\\": %s}" "$(cat)" > "$CRONQUEUE_RESULT"'] }
  deaf: { command: ["true"] }
  absent: { command: [no-such-program, "\${HOOK_SECRET}"] }
  hook:
    url: http://user:hunter2@${address}/hunter2
    secret: \${HOOK_SECRET}
    dependency: { failures: 100 }
  impatient: { url: "http://${address}/slow", timeoutSeconds: 0.2 }
  fragile: { url: "http://${address}/fragile", concurrency: 1, dependency: { failures: 2 } }
  sturdy: { url: "http://${address}/sturdy" }
  relay: { command: [cat], switch: relay }
sources:
  by-command: { type: deaf, command: [cat, entries.json], zone: UTC }
  by-url: { type: deaf, url: "http://${address}/entries", secret: "\${HOOK_SECRET}" }
  by-sql: { type: deaf, sql: "select n as key, '@yearly' as cron from generate_series(1, 2) n" }
on: { notification.created: relay }
maintenance: { command: [touch, maintained] }
`,
)
vi.stubEnv("HOOK_SECRET", secret)
vi.stubEnv("CRONQUEUE_ADMIN_TOKEN", "hunter2")
vi.stubEnv("DATABASE_URL", "postgres://hunter2")

const runtime = ManagedRuntime.make(
  Layer.unwrap(Effect.map(loadConfig(join(folder, "cronqueue.yaml")), (app) => Engine.manual(app))).pipe(
    Layer.provideMerge([embedded, NodeServices.layer, FetchHttpClient.layer]),
    Layer.provideMerge(Logger.layer([])),
  ),
)
const run = <A, E>(effect: Effect.Effect<A, E, Cronqueue | SqlClient.SqlClient>) => runtime.runPromise(effect)

/** Gives each payload one attempt, and returns the jobs as they then are. */
const attempt = (type: string, ...payloads: Array<unknown>) =>
  run(
    Effect.gen(function* () {
      const jobs = yield* Jobs.enqueueMany(payloads.map((payload) => ({ type, payload, tenant: "acme" })))
      yield* Engine.tick({ types: [type] })
      return yield* Effect.forEach(jobs, ({ id }) => Jobs.get(id))
    }),
  )

type Attempted = Awaited<ReturnType<typeof attempt>>[number] | undefined
const logOf = (job: Attempted) => job?.runs[0]?.logs.map(({ message }) => message) ?? []
const classOf = (job: Attempted) => job?.runs[0]?.error?.class ?? job?.state

const isRunning = async (pidFile: string) => {
  const pid = (await readFile(join(folder, pidFile), "utf8")).trim()
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" })
  return /^[^Z]/.test(stdout.trim())
}

beforeAll(() => run(Effect.void))
afterAll(async () => {
  await runtime.dispose()
  host.close().closeAllConnections()
  vi.unstubAllEnvs()
  await rm(folder, { recursive: true })
})

describe("a command handler", () => {
  it("gets its payload whole on standard input, and may ignore it", async () => {
    const payload = { text: "árvíztűrő $(touch pwned) `x`", list: [1, null] }
    expect(await attempt("echo", payload)).toMatchObject([{ state: "succeeded", result: payload }])
    expect(await attempt("deaf", "x".repeat(900_000))).toMatchObject([{ state: "succeeded" }])
  })

  it("runs in the config file's folder, knows its job, and sees none of the engine's secrets", async () => {
    const [job] = await attempt("shell", "pwd; env | grep -E '^(CRONQUEUE|DATABASE|HOOK|EXTRA)'")
    expect(logOf(job)).toEqual(
      expect.arrayContaining([
        folder,
        `CRONQUEUE_JOB_ID=${job?.id}`,
        "CRONQUEUE_ATTEMPT=1",
        "CRONQUEUE_TENANT=acme",
        `CRONQUEUE_SCHEDULED_FOR=${job?.runAt.toISOString()}`,
        "EXTRA=given",
      ]),
    )
    expect(logOf(job).join()).not.toMatch(/hunter2|whsec/)
  })

  it("has its exit code decide the class, and its last complaint explain it", async () => {
    const jobs = await attempt(
      "shell",
      "exit 0",
      "echo first >&2; echo disk full >&2; exit 75",
      "exit 65",
      "exit 1",
      "kill -9 $$",
    )
    expect(jobs.map(classOf)).toEqual(["succeeded", "transient", "permanent", "other", "other"])
    expect(jobs[1]?.error).toBe('"sh" exited with code 75: disk full')
    expect(jobs[4]?.error).toBe('"sh" was ended by SIGKILL.')
  })

  it("keeps the default limits of attempts when it has waits of its own", async () => {
    const ids = (await attempt("eager", "exit 1", "exit 75")).map(({ id }) => id)
    await vi.waitFor(async () => {
      await run(Engine.tick({ types: ["eager"] }))
      expect(await run(Effect.forEach(ids, (id) => Jobs.get(id)))).toMatchObject([
        { state: "failed", attempts: 2 },
        { state: "failed", attempts: 4 },
      ])
    }, 10_000)
  })

  it("says so when the program is missing, without quoting its arguments", async () => {
    const [job] = await attempt("absent", {})
    expect(job?.error).toContain('Cannot run "no-such-program": it is not on the PATH')
    expect(JSON.stringify(job)).not.toContain(secret)
  })

  it("reports through its result file, where a bad one costs only a warning", async () => {
    await writeFile(join(folder, "result.json"), '\uFEFF{"summary": "3 found", "found": 3, "data": [1]}')
    const [good, bad] = await attempt("shell", "cp result.json $CRONQUEUE_RESULT", "echo nonsense > $CRONQUEUE_RESULT")
    expect(good).toMatchObject({ state: "succeeded", summary: "3 found", found: 3, result: [1] })
    expect([bad?.state, ...logOf(bad)]).toEqual(["succeeded", "The result was ignored: it is not a JSON object."])
  })

  it("may print without end: its log is cut", async () => {
    const [job] = await attempt("shell", "head -c 20000000 /dev/zero | tr -c x x; echo; seq 5000")
    expect(job?.state).toBe("succeeded")
    expect(logOf(job).length).toBeLessThanOrEqual(201)
    expect(logOf(job)[0]?.length).toBeLessThan(1100)
  })

  it("is stopped at its timeout", async () => {
    const [job] = await attempt("slow", "exec sleep 600")
    expect([job?.state, classOf(job)]).toEqual(["failed", "other"])
  })

  it("loses its whole process group when cancelled, even one that ignores SIGTERM", async () => {
    const attempted = attempt(
      "shell",
      "trap '' TERM; sleep 600 & echo $CRONQUEUE_JOB_ID > job.id; echo $! > cancel.pid; wait",
    )
    await vi.waitFor(async () => expect(await isRunning("cancel.pid")).toBe(true), 60_000)
    await run(Jobs.cancel([Number(await readFile(join(folder, "job.id"), "utf8"))]))
    expect(await attempted).toMatchObject([{ state: "cancelled" }])
    await vi.waitFor(async () => expect(await isRunning("cancel.pid")).toBe(false), 10_000)
  })

  it("ends when it exits, and takes what it left running along", async () => {
    expect(await attempt("shell", "sleep 600 & echo $! > stray.pid")).toMatchObject([{ state: "succeeded" }])
    expect(await isRunning("stray.pid")).toBe(false)
  })
})

describe("a webhook handler", () => {
  it("is signed so that the standardwebhooks package accepts it, and its reply is the result", async () => {
    const payload = { reply: '{"summary": "kész", "data": {"n": 1}}' }
    const [job] = await attempt("hook", payload)
    const { body = "", headers = {} } = requests.at(-1) ?? {}
    const verify = (signed: string) => new Webhook(secret).verify(signed, headers as Record<string, string>)
    const scheduledFor = job?.runAt.toISOString()
    expect(verify(body)).toEqual({ id: job?.id, type: "hook", tenant: "acme", attempt: 1, scheduledFor, payload })
    expect(() => verify(body.replace("acme", "evil"))).toThrow("signature")
    expect(headers["webhook-id"]).toMatch(new RegExp(`^job_${job?.id}_[0-9a-f]{24}$`))
    expect(headers.authorization).toBe(`Basic ${btoa("user:hunter2")}`)
    expect(job).toMatchObject({ state: "succeeded", summary: "kész", result: { n: 1 } })
  })

  it("has the reply decide the class, follows no redirect, and never shows its address", async () => {
    const statuses = [204, 408, 429, 500, 503, 400, 404].map((status) => ({ status }))
    const moved = { status: 307, headers: { location: "/elsewhere" } }
    const jobs = await attempt("hook", ...statuses, moved, { act: "drop" }, { act: "flood" })
    expect(jobs.map(classOf).join(" ")).toBe(
      "succeeded transient transient transient transient permanent permanent permanent transient succeeded",
    )
    expect(requests.map(({ url }) => url)).not.toContain("/elsewhere")
    expect(JSON.stringify(jobs)).not.toContain("hunter2")
  })

  it("gives up on a host that never answers, at its timeout", async () => {
    expect((await attempt("impatient", { act: "hang" }))[0]?.error).toContain("within 0.2 s")
  })

  it("waits as long as Retry-After asks, in seconds or as a date, up to a day", async () => {
    const values = ["1200", new Date(Date.now() + 7_200_000).toUTCString(), "99999999999", "soon"]
    const jobs = await attempt("hook", ...values.map((value) => ({ status: 429, headers: { "retry-after": value } })))
    const halfMinutes = jobs.map((job) => Math.round((job.runAt.getTime() - Number(job.runs[0]?.finishedAt)) / 30_000))
    expect(halfMinutes).toEqual([40, 240, 2880, 1])
  })

  it("has a breaker for each address", async () => {
    const jobs = await attempt("fragile", ...Array.from({ length: 6 }, () => ({ status: 503 })))
    expect(requests.filter(({ url }) => url === "/fragile")).toHaveLength(2)
    expect((await run(Jobs.why(jobs[5]?.id ?? 0))).reasons[0]?.message).toContain(address)
    expect(await attempt("sturdy", {})).toMatchObject([{ state: "succeeded" }])
  })
})

describe("a configured source", () => {
  const keysAfterReading = (source: string) =>
    run(Effect.andThen(Effect.ignore(Source.sync(source)), Schedules.list({ source, state: "active" }))).then(
      (schedules) => schedules.map(({ key }) => key),
    )
  const listing = (content: string) => {
    entries = content
    return writeFile(join(folder, "entries.json"), content)
  }

  it.each(["by-command", "by-url"])("%s follows its list, and never reads a fault as an empty one", async (source) => {
    await listing('[{"key": "a", "cron": "@yearly"}, {"key": 2, "every": "1 day"}]')
    expect((await keysAfterReading(source)).toSorted()).toEqual(["2", "a"])
    for (const broken of ["", "PHP Warning: oops []", '[{"key": "a"},]', '[{"key": "a"}', '{"error": true}']) {
      await listing(broken)
      expect(await keysAfterReading(source)).toHaveLength(2)
    }
    expect((await run(Source.list)).find(({ name }) => name === source)?.error).toContain("must give a JSON array")
    await listing("[]")
    expect(await keysAfterReading(source)).toEqual([])
  })

  it("is refused past its limit of entries", async () => {
    await listing(`[${"{},".repeat(250_000)}{}]`)
    await expect(run(Source.sync("by-url"))).rejects.toThrow("more than the limit of 250,000 entries")
  })

  it("can be a query", async () => expect((await keysAfterReading("by-sql")).toSorted()).toEqual(["1", "2"]))
})

it("an event under `on` becomes a job of the host's", async () => {
  await run(Notifications.send({ title: "Passed on", message: "To the host" }))
  expect((await run(Jobs.list({ type: "relay", search: "Passed on" }))).items).toHaveLength(1)
})

it("in maintenance a pass runs the maintenance command", async () => {
  const pass = await run(Effect.andThen(Switches.set("maintenance", true), Engine.tick()))
  expect(pass.stoppedBy).toBe("maintenance")
  expect(await readFile(join(folder, "maintained"), "utf8")).toBe("")
})
