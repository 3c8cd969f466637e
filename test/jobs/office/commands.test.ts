import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { MnbSimulator } from "../../../src/jobs/office/index.ts"
import { makeProject } from "../../support/binary.ts"
import { migratedPostgresUrl, hasPostgres } from "../../support/databases.ts"
import { makePdf } from "./support/pdf.ts"
import { smtpSecret, startSmtp } from "./support/smtp.ts"

const pdf = makePdf(["Számla 12"])

const config = `
handlers:
  otpkelfo_ingest: { command: ["true"] }
`

it.live("the binary stores documents, rates and mail settings, and schedules only what is set up or bound", () =>
  Effect.gen(function* () {
    const mnb = yield* MnbSimulator.start()
    const { address } = yield* startSmtp
    mnb.publish("2025-03-28", { EUR: "402.61" })
    const variables = {
      DATABASE_URL: hasPostgres ? yield* migratedPostgresUrl : undefined,
      CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
      CRONQUEUE_MAIL_PASSWORD: smtpSecret,
      MNB_URL: mnb.url,
    }
    const { json, run, spawn, folder } = yield* Effect.acquireRelease(
      Effect.promise(() => makeProject({ "számla.pdf": pdf, "cronqueue.yaml": config }, variables)),
      (project) => Effect.promise(project.remove),
    )

    yield* Effect.promise(async () => {
      expect(await json("documents", "add", "számla.pdf")).toMatchObject([{ id: 1, duplicate: false }])
      const server = ["--host", address.host, "--port", String(address.port), "--security", "none"]
      const added = await run("mail", "accounts", "add", "out", "--protocol", "smtp", "--user", "a@b.test", ...server)
      expect(added.stdout + added.stderr).not.toContain(smtpSecret)
      expect(await json("mail", "accounts", "test", "out")).toMatchObject({ works: true })
      const microsoft = await run("mail", "accounts", "add", "in", "--provider", "microsoft", "--user", "a@b.test")
      expect(microsoft).toMatchObject({ code: 1, stderr: expect.stringContaining("Add the account by OAuth") })
      expect(await json("rates", "sync", "--from", "2025.03.01.")).toEqual({ stored: 1 })
      for (const day of ["2005-03-01", "14/03/2025"]) await json("rates", "list", "--date", day)
      expect((await run("rates", "sync", "--from", "1025-03-01")).stderr).toContain("1900 or later")
      const { id } = await json("mail", "outbox", "add", "nobody@b.test", "--subject", "Próba", "--text", "Szia")
      const retry = () => run("mail", "outbox", "retry", String(id))
      expect(await retry()).toMatchObject({ code: 1, stderr: expect.stringContaining("no failed message") })
      await json("enqueue", "email")
      // In a process of its own, because the bundled binary loads the PDF and mail libraries in its own way.
      expect(await spawn("tick")).toMatchObject({ code: 0 })
      expect(await retry()).toMatchObject({ code: 0, stdout: expect.stringContaining("will be tried again") })

      expect((await run("documents", "show", "1")).stdout).toContain("Számla 12")
      expect(await json("documents", "list", "--no-invoice")).toMatchObject([{ id: 1, match: "unmatched" }])
      expect(await json("documents", "match", "1", "--none")).toMatchObject({ match: "notNeeded" })
      expect(await json("documents", "list", "--no-invoice")).toEqual([])
      expect(await json("invoices", "list", "--no-document")).toEqual([])
      expect(await json("upload-links", "list")).toEqual([])
      await json("documents", "save", "1", "copy.pdf")
      expect(await readFile(join(folder, "copy.pdf"))).toEqual(pdf)
      const schedules = await json<Array<{ type: string }>>("schedules", "list")
      expect(schedules.map(({ type }) => type).toSorted()).toEqual([
        "email",
        "integrity_check",
        "mail_sweep",
        "morning_mail",
        "otpkelfo_ingest",
        "taskdigest",
      ])
      const status = await run("status")
      expect([status.code, status.stdout]).toEqual([0, expect.stringMatching(/unbound: .*email_ai/)])
    })
  }),
)
