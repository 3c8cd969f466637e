import { afterAll, beforeAll, expect, it } from "vitest"
import { makeProjectOnAnyDatabase, type Project } from "../../support/binary.ts"

const config = `
handlers:
  count: { command: [sh, -c, 'echo "{\\"data\\": 1234567890123456789}" > $CRONQUEUE_RESULT'] }
  show: { command: [sh, -c, 'cat $CRONQUEUE_AFTER'] }
  refuse: { command: [sh, -c, "exit 65"], haltSequence: true, onFailure: count }
`

let project: Project
beforeAll(async () => void (project = await makeProjectOnAnyDatabase({ "cronqueue.yaml": config })))
afterAll(() => project.remove())

const enqueue = async (...args: Array<string>) => `${(await project.json<{ id: number }>("enqueue", ...args)).id}`

it("a jobs file holds a graph, whose commands read their parents' results, and a fault names its line", async () => {
  const first = await enqueue("count")
  await project.write("bad.jsonl", '{"ref": "a"}\n\n{"after": ["a", 9999]}\n')
  expect((await project.run("enqueue", "count", "--file", "bad.jsonl")).stderr).toMatch(/line 3: .*after job 9999/)

  await project.write(
    "graph.jsonl",
    `{"type": "show", "after": ["a", "${first}"]}\n{"ref": "a", "payload": 9007199254740993}\n`,
  )
  const { ids } = await project.json<{ ids: Array<number> }>("enqueue", "count", "--file", "graph.jsonl")
  expect((await project.run("jobs", "graph", first)).stdout).toMatch(/show +blocked +\d+, \d+/)
  expect((await project.run("jobs", "show", `${ids[1]}`)).stdout).toContain("9007199254740993")
  expect(await project.json("tick")).toMatchObject({ succeeded: 3 })
  expect((await project.run("jobs", "show", `${ids[0]}`)).stdout).toContain(
    `{"id":${first},"type":"count","state":"succeeded","result":1234567890123456789,"error":null}`,
  )
})

it("a halted sequence and a skipped dependant say what to do, and the sequence is resumed", async () => {
  const failed = await enqueue("refuse", "--sequence", "s")
  const held = await enqueue("count", "--sequence", "s")
  const skipped = await enqueue("count", "--after", failed, "--after", held)
  await enqueue("count", "--after", failed, "--after-any-end")
  // The job that runs on any end, and the one that the failure enqueued.
  expect(await project.json("tick")).toMatchObject({ failed: 1, succeeded: 2 })

  expect((await project.run("why", held)).stdout).toContain(`cronqueue jobs resume-sequence ${failed}`)
  expect((await project.run("jobs", "retry", skipped)).stderr).toContain(`cronqueue jobs retry ${failed}`)
  expect(await project.json("jobs", "sequence", held)).toMatchObject({ place: 2, haltedBy: Number(failed) })
  expect(await project.json("jobs", "resume-sequence", failed)).toMatchObject({ jobs: [{ state: "ready" }] })
  expect((await project.run("jobs", "resume-sequence", failed)).stderr).toContain("is not halted")
})

it("a debounced job is due within its longest wait, and is cancelled by its key", async () => {
  const id = await enqueue("count", "--key", "k", "--replace", "--in", "2h", "--max-wait", "1m")
  const { createdAt, runAt } = await project.json<{ createdAt: string; runAt: string }>("jobs", "show", id)
  expect(Date.parse(runAt) - Date.parse(createdAt)).toBe(60_000)
  expect(await project.json("jobs", "cancel", "--type", "count", "--key", "k", "--tenant", "a")).toEqual({ id: null })
  expect(await project.json("jobs", "cancel", "--type", "count", "--key", "k")).toEqual({ id: Number(id) })
})
