import { readFile, stat } from "node:fs/promises"
import { join } from "node:path"
import { it as effectIt } from "@effect/vitest"
import { Effect } from "effect"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { executablePath, root } from "../../scripts/bundle.ts"
import { hasDovecot, imapSecret, useDovecot } from "../jobs/office/support/dovecot.ts"
import { makePdf } from "../jobs/office/support/pdf.ts"
import { smtpSecret, startSmtp } from "../jobs/office/support/smtp.ts"
import { manifest } from "../jobs/plugins/packages.ts"
import type { Project, Running } from "../support/binary.ts"
import { freshPostgresUrl, hasPostgres } from "../support/databases.ts"
import { asProcessOne, childrenOf, mayBeProcessOne, patiently, withExecutable } from "./support.ts"

const files = {
  "cronqueue.yaml": `
handlers:
  greet: { command: [/bin/sh, -c, 'read -r payload; echo "got $payload"'] }
  slow: { command: [/bin/sh, -c, ': >started; until [ -e go ]; do /bin/sleep 0.05; done'] }
`,
  "app.ts": `
import { Job } from "cronqueue"
import { Effect, Schema } from "effect"
import { double } from "doubler"
const Double = Job.make("double", { payload: Schema.Struct({ n: Schema.Int }), result: Schema.Int })
export default Double.toLayer(({ n }: { n: number }) => Effect.succeed(double(n)))
`,
  // An ES module that awaits at its top level, which require() cannot load.
  "node_modules/doubler/package.json": JSON.stringify({ name: "doubler", type: "module", exports: "./index.js" }),
  "node_modules/doubler/index.js": `const two = await Promise.resolve(2); export const double = (n) => n * two`,
  "plugin/manifest.json": JSON.stringify(manifest()),
  "plugin/server/jobs.ts": `
import pg from "pg"
enum Answer { Right = 42 }
export const work = async (_: unknown, ctx) => {
  const { rows } = await ctx.db.query("select $1::int8 as answer", [Answer.Right])
  return { summary: pg.escapeIdentifier(rows[0].answer) }
}
`,
  "számla.pdf": makePdf(["Számla 12"]),
}

const runJob = async (project: Project, type: string, payload: object = {}) => {
  const { id } = await project.json<{ id: number }>("enqueue", type, "--payload", JSON.stringify(payload))
  const show = () => project.json("jobs", "show", String(id))
  await expect.poll(show, patiently).toMatchObject({ state: expect.stringMatching(/succeeded|failed/) })
  return show()
}

const runPlugin = async (project: Project) => {
  await project.json("plugins", "install", "plugin")
  expect(await project.json("plugins", "run", "demo", "work")).toMatchObject({ status: "success", summary: '"42"' })
}

/** Sends SIGTERM to `pid` while a command runs, and expects the job to finish and `serve` to exit with 0. */
const stopMidJob = async (project: Project, serve: Running, pid: number | undefined) => {
  await project.json("enqueue", "slow")
  await expect.poll(() => stat(join(project.folder, "started")), patiently).toBeDefined()
  process.kill(Number(pid), "SIGTERM")
  await serve.printed(/Stopping/)
  await project.write("go", "")
  expect((await serve.finished).code).toBe(0)
  expect(await project.json("jobs", "list", "--type", "slow")).toMatchObject([{ state: "succeeded" }])
}

it("holds no path of the machine that built it", async () => {
  expect((await readFile(executablePath)).includes(join(root, "node_modules"))).toBe(false)
})

describe("on the embedded database", () => {
  let project: Project
  let serve: Running & { url: string }
  beforeAll(async () => {
    project = await withExecutable(files)
    serve = await project.serve(["--app", "app.ts"])
  })
  afterAll(() => project.remove())

  it("serves the dashboard, and passes its own health check", async () => {
    const page = await (await fetch(serve.url)).text()
    const assets = [...page.matchAll(/"\.\/(assets\/[^"]+)"/g)].map(([, path = ""]) => path)
    expect(assets).toContainEqual(expect.stringMatching(/\.js$/))
    for (const path of assets) {
      const served = Buffer.from(await (await fetch(`${serve.url}/${path}`)).arrayBuffer())
      expect(served.equals(await readFile(join(root, "dist/dashboard", path)))).toBe(true)
    }
    expect((await fetch(`${serve.url}/assets/missing.js`)).status).toBe(404)
    expect(await project.json("health", "--port", new URL(serve.url).port)).toEqual({ url: serve.url })
  })

  it("runs a command handler", async () => {
    const job = await runJob(project, "greet", { name: "Ann" })
    expect(job).toMatchObject({ state: "succeeded" })
    expect(JSON.stringify(job)).toContain(String.raw`got {\"name\":\"Ann\"}`)
  })

  it("runs a TypeScript app that imports cronqueue, effect and a package of its own", async () => {
    expect(await runJob(project, "double", { n: 21 })).toMatchObject({ state: "succeeded", result: 42 })
  })

  it("runs a TypeScript plugin", () => runPlugin(project))

  it("extracts a PDF's text", async () => {
    await project.json("documents", "add", "számla.pdf")
    await expect.poll(() => project.json("documents", "show", "1"), patiently).toMatchObject({ text: "Számla 12" })
  })

  const addAccount = async (name: string, password: string, { port }: { port: number }, ...flags: Array<string>) => {
    const server = ["--host", "127.0.0.1", "--port", String(port), "--security", "none"]
    const env = { CRONQUEUE_MAIL_PASSWORD: password }
    const added = await project.start(["mail", "accounts", "add", name, ...server, ...flags], { env }).finished
    expect(added).toMatchObject({ code: 0 })
  }

  effectIt.live("logs in by SMTP", () =>
    Effect.flatMap(startSmtp, ({ address }) =>
      Effect.promise(async () => {
        await addAccount("out", smtpSecret, address, "--protocol", "smtp", "--user", "office@example.test")
        expect(await project.json("mail", "accounts", "test", "out")).toMatchObject({ works: true })
      }),
    ),
  )

  describe.skipIf(!hasDovecot)("with an IMAP server", () => {
    const makeAccount = useDovecot()
    it("logs in by IMAP", async () => {
      const account = makeAccount()
      await addAccount("in", imapSecret, account, "--user", account.user)
      expect(await project.json("mail", "accounts", "test", "in")).toMatchObject({ works: true })
    })
  })

  it("finishes its job on SIGTERM, and has printed nothing but its log", async () => {
    await stopMidJob(project, serve, serve.child.pid)
    const lines = (await serve.finished).stderr.trim().split("\n")
    expect(lines.filter((line) => !line.startsWith("{"))).toEqual([])
  })
})

effectIt.live.skipIf(!hasPostgres || !mayBeProcessOne)(
  "as process 1 on PostgreSQL, it runs a plugin, reaps its commands and finishes its job on SIGTERM",
  () =>
    Effect.flatMap(freshPostgresUrl, (DATABASE_URL) =>
      Effect.promise(async () => {
        const project = await withExecutable(files, { DATABASE_URL }, ...asProcessOne)
        try {
          const serve = await project.serve()
          await serve.printed(/This is process 1/)
          const [pid] = await childrenOf(serve.child.pid)
          await runPlugin(project)
          expect(await runJob(project, "greet")).toMatchObject({ state: "succeeded" })
          // Only the process that ends commands along with the engine is left. A zombie's command line is empty.
          const left = (await childrenOf(pid)).map((child) => readFile(`/proc/${child}/cmdline`, "utf8"))
          expect(await Promise.all(left)).toEqual([expect.stringContaining("cronqueue-guardian")])
          await stopMidJob(project, serve, pid)
        } finally {
          await project.remove()
        }
      }),
    ),
)
