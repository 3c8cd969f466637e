import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { NavSimulator } from "../../../../src/jobs/office/index.ts"
import { makeProject } from "../../../support/binary.ts"
import { migratedPostgresUrl, hasPostgres } from "../../../support/databases.ts"
import { unzip } from "../hand-over/unzip.ts"
import { company, csvOf, stranger } from "./office.ts"

it.live("an accountant imports companies, syncs, reads and exports from the command line, with no server running", () =>
  Effect.gen(function* () {
    const nav = yield* NavSimulator.start()
    const [first, second] = [company(1), company(2)]
    nav.addTaxpayer(first)
    nav.report({ number: "2026/1", supplier: stranger, customer: first }, { at: new Date("2026-01-05T10:00:00Z") })
    nav.report({ number: "2026/2", supplier: first, customer: stranger }, { at: new Date("2026-02-20T10:00:00Z") })
    const variables = {
      NAV_BASE_URL: nav.url,
      NAV_REQUESTS_PER_SECOND: "1000",
      ...(hasPostgres ? { DATABASE_URL: yield* migratedPostgresUrl, CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32) } : {}),
    }
    const rows = [
      { ...first, digest: "no" },
      { ...second, digest: "no" },
      { ...company(3), taxNumber: "123" },
    ]
    // These accented letters have the same bytes in windows-1250 as in Latin-1.
    const files = { "companies.csv": Buffer.from(csvOf(rows), "latin1") }
    const project = yield* Effect.acquireRelease(
      Effect.promise(() => makeProject(files, variables)),
      ({ remove }) => Effect.promise(remove),
    )

    yield* Effect.promise(async () => {
      const { run, json } = project
      expect(await run("companies", "import", "companies.csv")).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("--encoding"),
      })
      expect(await run("companies", "import", "companies.csv", "--encoding", "windows-1250")).toMatchObject({
        code: 1,
        stdout: expect.stringContaining("2 added"),
        stderr: expect.stringContaining("line 4: tax_number must be"),
      })
      const tested = await run("companies", "test")
      expect(tested.code).toBe(1)
      expect(tested.stdout).toMatch(/Ügyfél 1 Kft.*accepts.*\n.*Ügyfél 2 Kft.*NOT_REGISTERED_CUSTOMER/)

      const sync = (from: string, to: string) =>
        json("nav", "sync", "--company", "10000001-2-41", "--from", from, "--to", to)
      expect(await sync("2026-01-05", "2026-01-05")).toMatchObject({ batchId: null, found: 1, finished: true })
      expect(await sync("2026-01-01", "2026-02-28")).toMatchObject({
        batchId: expect.any(Number),
        found: 1,
        finished: true,
      })
      expect(await json("invoices", "list")).toMatchObject([
        {
          number: "2026/2",
          direction: "OUTBOUND",
          supplierTaxNumber: first.taxNumber,
          currency: "HUF",
          downloaded: true,
          lineCount: 1,
        },
        { number: "2026/1", direction: "INBOUND", supplierTaxNumber: stranger.taxNumber },
      ])
      expect((await run("invoices", "show", "2026/1")).stdout).toMatch(/Gross\s+12700.00 HUF[^]*Szolgáltatás/)
      await run("invoices", "export", "--direction", "inbound", "--output", "out.csv")
      expect(readFileSync(join(project.folder, "out.csv"), "utf8")).toMatch(
        /^\uFEFF.*\r\n10000001;INBOUND;2026\/1;.*\r\n$/,
      )

      const january = ["--from", "2026.01.01.", "--to", "2026-01-31"]
      const vat = ["invoices", "vat", "--company", first.taxNumber, ...january]
      expect(await json(...vat)).toMatchObject({
        rows: [{ direction: "INBOUND", rate: "0.27", netHuf: "10000.00", vatHuf: "2700.00" }],
      })
      await run("invoices", "annul", "2026/1")
      expect((await run(...vat)).stdout).toContain("Left out, as annulled: 1 invoice")

      const handOver = (...flags: Array<string>) => run("companies", "export", first.taxNumber, ...flags)
      const folders = async () => {
        const files = await Effect.runPromise(unzip(readFileSync(join(project.folder, "out.zip"))))
        return [...files.keys()].map((name) => name.split("/")[0])
      }
      await handOver(...january, "--output", "out.zip")
      expect(await folders()).toEqual(["invoices.xlsx", "annulled"])
      await handOver("--background")
      const fetchPrepared = () => handOver("--prepared", "--output", "out.zip")
      expect(await fetchPrepared()).toMatchObject({ code: 1, stderr: expect.stringContaining("has not finished") })
      await run("tick")
      await fetchPrepared()
      expect(await folders()).toEqual(["invoices.xlsx", "annulled", "issued"])

      const listed = await run("companies", "list", "--json")
      expect(JSON.parse(listed.stdout)).toMatchObject([
        { id: first.taxNumber, invoices: 2, notDownloaded: 0 },
        { invoices: 0 },
      ])
      expect(listed.stdout).not.toMatch(/password|sign-key|technical/)
    })
  }),
)
