import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { M2mSimulator } from "../../../../src/jobs/office/index.ts"
import { makeProject } from "../../../support/binary.ts"
import { hasPostgres, migratedPostgresUrl } from "../../../support/databases.ts"
import { workbookOf } from "../support/workbook.ts"

it.live("the command line previews and imports a workbook, takes a whole API key, and shows the debt in today", () =>
  Effect.gen(function* () {
    const m2m = yield* M2mSimulator.start()
    m2m.setTaxpayer("12892312", { owed: "1250000" })
    const { clientId, clientSecret, apiKey } = m2m.addApiKey("konyvelo")
    const list = yield* Effect.promise(() =>
      workbookOf({ Ügyfelek: [["Ügyfeleink"], ["Cégnév", "Adószám"], ["Őrség Kft.", 12892312241]] }),
    )
    const variables = {
      DATABASE_URL: hasPostgres ? yield* migratedPostgresUrl : undefined,
      CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
      NAV_M2M_BASE_URL: m2m.url,
      CRONQUEUE_M2M_CLIENT_SECRET: clientSecret,
      CRONQUEUE_M2M_API_KEY: apiKey,
    }
    const { json, run, spawn } = yield* Effect.acquireRelease(
      Effect.promise(() => makeProject({ "ügyfelek.xlsx": list }, variables)),
      (project) => Effect.promise(project.remove),
    )

    yield* Effect.promise(async () => {
      const preview = await run("companies", "import", "ügyfelek.xlsx", "--preview")
      expect(preview.stdout).toContain("line 3: add Őrség Kft. (12892312)")
      expect(await json("companies", "list")).toEqual([])
      // In a process of its own, because the bundled binary loads the workbook's reader in its own way.
      expect((await spawn("companies", "import", "ügyfelek.xlsx")).stdout).toContain("1 added")
      await json("companies", "set", "12892312", "--group", "Bea")
      expect(await json("companies", "groups")).toEqual([{ name: "Bea", companies: 1, troubled: 0 }])

      await json("tax", "users", "add", "konyvelo", "--client-id", clientId)
      expect((await run("tax", "check", "--company", "12892312")).stderr).toContain("no Online Számla credentials")
      await json("tax", "users", "set", "konyvelo", "--company", "12892312")
      await json("tax", "check")
      await json("tick")
      expect((await run("today", "--group", "Bea")).stdout).toContain(
        "Debts\n  Őrség Kft.: Owed on the tax account, 1,250,000 HUF",
      )
    })
  }),
)
