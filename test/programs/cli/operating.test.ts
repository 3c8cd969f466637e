import { expect, it, onTestFinished } from "@effect/vitest"
import { Effect } from "effect"
import { smtpSecret, startSmtp } from "../../jobs/office/support/smtp.ts"
import { startReceiver } from "../../services/alerts/receiver.ts"
import { makeProjectOnAnyDatabase } from "../../support/binary.ts"
import { hasPostgres } from "../../support/databases.ts"

const projectWith = async (config: string, variables: Record<string, string> = {}) => {
  const project = await makeProjectOnAnyDatabase({ "cronqueue.yaml": config }, variables)
  onTestFinished(project.remove)
  return project
}

it.live("alerts test reaches the config's channels, and names the one that fails without its password", () =>
  Effect.gen(function* () {
    const { url, received } = yield* startReceiver
    const smtp = yield* startSmtp
    const mail = (password: string) =>
      `{ smtp: "smtp://ops:${password}@127.0.0.1:${smtp.address.port}", from: jobs@example.com, to: [ops@example.com] }`
    const config = `
alerts:
  chat: { url: "\${HOOK}", label: Billing }
  good: ${mail(smtpSecret)}
  bad: ${mail("wr0ng")}
`
    const { code, stdout, stderr } = yield* Effect.promise(async () =>
      (await projectWith(config, { HOOK: url })).run("alerts", "test", "--json"),
    )
    expect(JSON.parse(stdout)).toMatchObject([
      { name: "chat", error: null },
      { name: "good", error: null },
      { name: "bad", error: expect.stringContaining("Wrong password") },
    ])
    expect(code).toBe(1)
    expect(stdout + stderr).not.toContain("wr0ng")
    expect(JSON.parse(received[0]!.body).text).toMatch(/^Billing: a test/)
    expect(smtp.received).toHaveLength(1)
  }),
)

it("a bad alert channel or expectWithin is a fault of the config file, with its line", async () => {
  const project = await projectWith(`
alerts:
  chat: { url: "hooks.example.com/s3cret" }
  mail: { smtp: "smtp://127.0.0.1:9", from: jobs@example.com }
schedules:
  nightly: { type: backup, cron: "0 3 * * *", expectWithin: soon }
`)
  const { code, stderr } = await project.run("status")
  expect(code).toBe(1)
  expect(stderr).toMatch(/:3:.*alerts\.chat.*https:\/\/[^]*:4:.*alerts\.mail[^]*:6:.*expectWithin/)
  expect(stderr).not.toContain("s3cret")
})

it("expectWithin reaches a schedule from the config file, and a source's entries as their default", async () => {
  const project = await projectWith(`
schedules:
  nightly: { type: backup, cron: "0 3 * * *", expectWithin: 26h }
sources:
  listed: { type: backup, command: [echo, '[{"key": "listed", "cron": "@daily"}]'], expectWithin: 2 days }
`)
  expect(await project.json("schedules", "show", "nightly")).toMatchObject({ expectWithinSeconds: 26 * 3600 })
  expect(await project.json("schedules", "show", "listed")).toMatchObject({ expectWithinSeconds: 48 * 3600 })
})

it.skipIf(!hasPostgres)("the crontab line names every setting in force, and prints no secret", async () => {
  const project = await projectWith(`handlers: { call: { url: "http://127.0.0.1:9/\${CALL_PATH}" } }`, {
    CALL_PATH: "s3cret",
    CRONQUEUE_ADMIN_TOKEN: "s3cret".repeat(6),
    CRONQUEUE_ZONE: "Asia/Tokyo",
    NAV_BASE_URL: "http://127.0.0.1:9/nav-test",
    MNB_URL: "http://user:s3cret@127.0.0.1:9/mnb",
    NAV_DEVELOPER_NAME: "O'Neil 100%",
    UNRELATED: "s3cret",
  })
  const { crontab } = JSON.parse((await project.run("status", "--json")).stdout)
  for (const secret of ["DATABASE_URL", "CRONQUEUE_ENCRYPTION_KEY", "MNB_URL", "CALL_PATH"]) {
    expect(crontab).toContain(` ${secret}="\${${secret}:?set it in the crontab}"`)
  }
  expect(crontab).toContain(" CRONQUEUE_ZONE=Asia/Tokyo ")
  expect(crontab).toContain(" NAV_BASE_URL=http://127.0.0.1:9/nav-test ")
  expect(crontab).toContain(String.raw` NAV_DEVELOPER_NAME='O'\''Neil 100\%' `)
  expect(crontab).not.toMatch(/s3cret|kkkk|postgres:|UNRELATED|ADMIN_TOKEN/)
})
