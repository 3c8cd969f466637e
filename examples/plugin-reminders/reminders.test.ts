import { pluginContext } from "cronqueue/testing"
import assert from "node:assert/strict"
import { test } from "node:test"

await test("a late run sends everything that fell due, and a second run sends nothing", async (t) => {
  const plugin = await pluginContext(import.meta.dirname, { fixtures: true })
  t.after(plugin.close)

  assert.deepEqual((await plugin.run("send-due", { today: "2030-02-01" }))?.data, { sent: 2 })
  assert.deepEqual((await plugin.run("send-due", { today: "2030-02-01" }))?.data, { sent: 0 })
  assert.deepEqual(
    plugin.emails.map((email) => email.subject),
    ["Reminder: Renew the <example.com> domain", "Emlékeztető: Áfabevallás"],
  )
})
