import { expect, it } from "vitest"
import { checkWorkflows, type WorkflowEvidence } from "../../bench/chaos/workflow-checker.ts"

const steps = ["s reserve", "s book", "s/left work", "s/right work"]

const call = (step: string, name: string, at: number): WorkflowEvidence["deeds"] => [
  { event: "called", step, call: name, process: "w", at },
  { event: "returned", call: name, at },
]

const sound: WorkflowEvidence = {
  sagas: [{ token: "s", undone: false, signalled: "during" }],
  journal: [],
  deeds: steps.flatMap((step) => call(step, `call of ${step}`, 10)),
  executions: [{ token: "s", state: "succeeded", value: "value of s", error: null }],
  stored: steps.map((step) => ({ step, call: `call of ${step}` })),
  bookings: [{ token: "s" }],
}

const found = (doctored: Partial<WorkflowEvidence>) =>
  checkWorkflows({ ...sound, ...doctored }).map(({ detail }) => detail)

it("the workflows' checker notices a lost signal, a doubled write and a repeat that no fault explains", () => {
  expect(found({})).toEqual([])
  expect(found({ executions: [{ token: "s", state: "waiting", value: null, error: null }] })[0]).toContain("is waiting")
  expect(found({ bookings: [{ token: "s" }, { token: "s" }] })).toEqual(["s wrote its booking 2 times"])
  expect(found({ deeds: [...sound.deeds, ...call("s reserve", "late", 20)] })[0]).toContain("whose result is stored")

  const deeds = [...call("s reserve", "early", 5), ...sound.deeds]
  expect(found({ deeds })[0]).toContain("though no fault struck")
  expect(found({ deeds, journal: [{ event: "struck", process: "w", halted: true, at: 6 }] })).toEqual([])
})
