import { expect, it } from "vitest"
import { Jobs } from "../../src/index.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { makeSteps, Step, Strict } from "../services/order/support.ts"
import { button, expectText, goTo, heading, link, region } from "./browser.ts"
import { stage } from "./stage.ts"

it("an operator enqueues a job after another, follows its graph to a halted sequence, and resumes that", async () => {
  const { run, open } = await stage(makeSteps().app)
  const failed = await run(Strict.enqueue({ name: "1", ends: ["fail"] }, { sequence: "account 7" }))
  const held = await run(Step.enqueue({ name: "2" }, { sequence: "account 7" }))
  await run(TestEngine.settle)

  const page = await open("/jobs")
  await button(page, "Enqueue").click()
  const dialog = page.getByRole("dialog")
  await dialog.getByLabel("Type", { exact: true }).fill("other")
  await dialog.getByLabel("Payload (JSON)").fill('{"name": "last"}')
  await dialog.getByText("Order and keys").click()
  await dialog.getByLabel("After jobs").fill(`#${held.id}`)
  await button(dialog, "Enqueue").click()
  await expectText(page.getByRole("status")).toContain(`${held.id + 1}`)

  await goTo(page, `/jobs/${held.id + 1}`)
  await expectText(heading(page)).toContain("Blocked")
  await link(region(page, "Dependencies"), `step #${held.id}`).click()
  await expectText(region(page, "Why it is waiting")).toContain(`halted, because job ${failed.id} has failed`)
  await expectText(region(page, "Sequence")).toContain("number 2 of 2 in line")
  await button(page, "Resume the sequence").click()
  await button(dialog, "Go on").click()
  await expectText(region(page, "Sequence")).not.toContain("Halted")
  await run(TestEngine.settle)
  expect(await run(Jobs.get(held.id + 1))).toMatchObject({ state: "succeeded", after: [held.id] })
})
