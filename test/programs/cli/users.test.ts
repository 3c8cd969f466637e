import { expect, onTestFinished, test } from "vitest"
import { makeProjectOnAnyDatabase } from "../../support/binary.ts"

test("users are added, changed and removed from the command line, which needs no credential", async () => {
  const { run, runWith, json, remove } = await makeProjectOnAnyDatabase()
  onTestFinished(remove)
  expect((await run("users", "add", "owner", "--role", "admin")).stdout).toMatch(
    /^http:\/\/127\.0\.0\.1:4280\/#\/set-password\/cql_\S{43}$/m,
  )
  const elsewhere = await runWith({ CRONQUEUE_PUBLIC_URL: "https://iroda.example/sor" }, "users", "link", "owner")
  expect(elsewhere.stdout).toContain("https://iroda.example/sor/#/set-password/")

  await run("groups", "add", "Bea", "acme")
  for (const command of [
    ["recipients", "set", "bea"],
    ["users", "add", "bea", "--role", "operator"],
  ]) {
    const refused = await run(...command, "--tenant", "Bea")
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('"Bea" is a group, not a tenant') })
  }
  await json("tenants", "name", "acme", "Acme Kft.")
  expect((await run("users", "set", "owner", "--tenant", "Acme Kft.")).stderr).toContain('Give its id, "acme".')
  expect(await json("recipients", "set", "bea", "--group", "Bea")).toMatchObject({ groups: ["Bea"] })
  expect(await json("users", "add", "bea", "--role", "operator", "--feature", "navapi")).toMatchObject({
    groups: ["Bea"],
    features: ["navapi"],
  })
  expect((await run("users", "set", "bea", "--group", "Baa", "--feature", "")).stdout).toContain(
    'The group "Baa" has no tenants yet',
  )
  expect(await json("users", "list")).toMatchObject([
    { name: "bea", role: "operator", groups: ["Baa"], features: [] },
    { name: "owner", role: "admin" },
  ])

  const { id, token } = await json<{ id: number; token: string }>("users", "token", "bea", "--label", "script")
  expect(token).toMatch(/^cqt_/)
  expect(await json("users", "tokens", "bea")).toMatchObject([{ id, label: "script" }])
  await json("users", "revoke", "bea", String(id))
  await json("users", "remove", "bea")
  expect((await run("users", "token", "bea")).stderr).toContain('There is no user "bea".')
})
