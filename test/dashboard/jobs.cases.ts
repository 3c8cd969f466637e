import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { Batches, Job, Jobs, Switches } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { Backup, makeApp, Send } from "./app.ts"
import { button, expectCount, expectText, heading, link, region, rows } from "./browser.ts"
import { stage } from "./stage.ts"

it("an operator finds a failed job, reads its error and log, and retries it", async () => {
  const { layer, bouncing } = makeApp()
  const { run, open } = await stage(layer)
  bouncing.add("bea@example.com")
  await run(Send.enqueue({ to: "ann@example.com" }))
  const { id } = await run(Send.enqueue({ to: "bea@example.com" }))
  await run(TestEngine.settle)

  const page = await open("/")
  await link(page, "Failed 1").click()
  await expectCount(rows(page, "Job")).toBe(1)
  await link(page, `send_statement #${id}`).click()
  await expectText(region(page, "Timeline")).toMatch(/No mailbox bea@example.com.*Connecting for bea@example.com/s)
  await expectText(region(page, "Payload")).toContain('"to": "bea@example.com"')

  bouncing.clear()
  await button(page, "Retry").click()
  await expectText(page.getByRole("status")).toContain("1 job queued again.")
  await run(TestEngine.settle)
  await expectText(heading(page)).toContain("Succeeded")
  expect((await run(Jobs.get(id))).runs.map(({ outcome }) => outcome)).toEqual(["failed", "succeeded"])

  await link(page, "Audit log").click()
  await expectText(rows(page, "Audit log")).toMatch(new RegExp(`Retried\\s+#${id}`))
  await link(page, "Retried").click()
  await expect.poll(() => page.getByRole("combobox", { name: "Action" }).inputValue()).toBe("job.retry")
})

it("filters live in the address, and a bulk action touches only the jobs that it names", async () => {
  const { layer, bouncing } = makeApp()
  const { run, open } = await stage(layer)
  bouncing.add("x")
  await run(
    Send.enqueueMany(
      Array.from({ length: 56 }, (_, index) => ({ payload: { to: "x" }, tenant: index < 55 ? "a & b" : "other" })),
    ),
  )
  const [kept, dropped] = await run(
    Send.enqueueMany([1, 2].map(() => ({ payload: { to: "y" }, delay: "1 day" as const }))),
  )
  await run(TestEngine.settle)
  bouncing.clear()

  const page = await open("/jobs?state=failed")
  await page.getByRole("combobox", { name: "Tenant" }).fill("a & b")
  await page.waitForURL(/#\/jobs\?state=failed&tenant=a\+%26\+b$/)
  await page.reload()
  await link(page, "Next page").click()
  await expectCount(rows(page, "Job")).toBe(5)
  await link(page, "Failed 55").click()
  await button(page, "Retry 55 jobs").click()
  await expectText(page.getByRole("dialog")).toMatch(/^Retry 55 jobs\?[^{]+State\s+Failed\s+Tenant\s+a & b/)
  await button(page.getByRole("dialog"), "Retry 55 jobs").click()
  await expectText(page.getByRole("status")).toContain("55 jobs queued again.")
  await run(TestEngine.settle)
  expect((await run(Jobs.list({ state: "failed" }))).items.map(({ tenant }) => tenant)).toEqual(["other"])

  await link(page, "Jobs").click()
  await page.getByLabel(`Select job ${dropped?.id}`).check()
  // Ticked rows stay where they are while the counts above them move on.
  await run(Send.enqueue({ to: "z" }))
  await run(TestEngine.settle)
  await link(page, "Succeeded 56").waitFor()
  expect(await rows(page, "Job").first().innerText()).toContain(`#${dropped?.id}`)
  await button(page, "Cancel 1").click()
  await expectText(page.getByRole("status")).toContain("1 job cancelled.")
  expect((await run(Jobs.list({ state: "scheduled" }))).items.map(({ id }) => id)).toEqual([kept?.id])
})

it("a waiting job says why, and links to the job that enqueued it", async () => {
  const Close = Job.make("close_month")
  const closing = Close.toLayer((_, run) => Effect.sync(() => run.followUp(Send.request({ to: "ann@example.com" }))))
  const { run, open } = await stage(Layer.merge(makeApp().layer, closing))
  await run(Switches.pause({ type: Send.name }))
  const { id } = await run(Close.enqueue({}))
  await run(TestEngine.settle)

  const page = await open(`/jobs/${id}`)
  await link(region(page, "Parent and children"), "send_statement").click()
  await expectText(region(page, "Why it is waiting")).toMatch(/send_statement.* paused/)
  await expectText(region(page, "Parent and children")).toContain(`close_month #${id}`)

  await link(page, "Overview").click()
  await button(page, "Resume send_statement").click()
  await expectText(page.getByRole("status")).toContain("send_statement runs again.")
  await run(TestEngine.settle)
  expect(await run(TestEngine.runs(Send))).toHaveLength(1)
})

it("a job that is refused keeps what was typed and says what is wrong", async () => {
  const { run, open } = await stage(makeApp().layer)
  const page = await open("/jobs")
  await button(page, "Enqueue").click()
  const dialog = page.getByRole("dialog")
  await dialog.getByLabel("Type").fill("send_statement")
  for (const [payload, complaint] of [
    ["{to:", /not valid JSON/],
    ['{"to":5}', /Expected string/],
  ] as const) {
    await dialog.getByRole("textbox", { name: "Payload" }).fill(payload)
    await button(dialog, "Enqueue").click()
    await expectText(dialog.getByRole("alert")).toMatch(complaint)
  }
  await dialog.getByRole("textbox", { name: "Payload" }).fill('{"to":"ann@example.com"}')
  await button(dialog, "Enqueue").click()
  await expectCount(rows(page, "Job")).toBe(1)
  expect((await run(Jobs.list())).items.map(({ payload }) => payload)).toEqual([{ to: "ann@example.com" }])
})

it("a payload's numbers keep every digit, from the form to the job's page", async () => {
  const { open } = await stage(Job.declare(Job.make("export")))
  const page = await open("/jobs")
  await button(page, "Enqueue").click()
  const dialog = page.getByRole("dialog")
  await dialog.getByLabel("Type").fill("export")
  await dialog.getByRole("textbox", { name: "Payload" }).fill('{"id": 1234567890123456789, "net": 10.50}')
  await button(dialog, "Enqueue").click()
  await expectText(rows(page, "Job")).toContain('{"id":1234567890123456789,"net":10.50}')
  await link(page, "export #1").click()
  await expectText(region(page, "Payload")).toContain('"id": 1234567890123456789,')
})

it("a batch is seen to finish without reloading, and its summary reaches the inbox", async () => {
  const { run, open } = await stage(makeApp().layer)
  const batch = await run(
    Batches.create({ name: "Year end", items: [1, 2, 3, 4].map((minutes) => Backup.request({ minutes })) }),
  )
  await run(TestEngine.settle)

  const page = await open(`/batches/${batch.id}`)
  await expectText(region(page, "Progress")).toContain("0 of 4")
  let loads = 0
  page.on("load", () => loads++)
  await run(TestEngine.advance("150 seconds"))
  await expectText(region(page, "Progress")).toMatch(/2 of 4\s+50%/)
  await run(TestEngine.advance("2 minutes"))
  await expectText(heading(page)).toContain("Succeeded")
  expect(await page.getByRole("progressbar", { name: "Year end" }).getAttribute("aria-valuenow")).toBe("4")
  expect(loads).toBe(0)

  await link(page, "Notifications").click()
  await expectText(page.getByRole("main").getByRole("listitem")).toContain("Year end")
  await button(page, "Mark as read").click()
  await expectCount(page.getByRole("img", { name: "Unread" })).toBe(0)
})
