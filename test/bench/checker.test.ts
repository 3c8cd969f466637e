import { describe, expect, it } from "vitest"
import { check } from "../../bench/chaos/checker.ts"
import type { Evidence } from "../../bench/chaos/evidence.ts"
import type { Entry } from "../../bench/chaos/journal.ts"

type Job = Evidence["jobs"][number]

/** A job that one process claimed, ran for 50 ms from `at`, and finished. */
function cleanRun(
  id: number,
  { type = "plain", process = "a", at = id * 200, ...rest }: Partial<Job> & { process?: string; at?: number } = {},
) {
  const [token, execution] = [rest.token ?? `job ${id}`, `${process}/${id}`]
  return {
    journal: [
      { event: "accepted", jobId: id, token, at },
      { event: "started", execution, process, jobId: id, type, token, at },
      { event: "ended", execution, how: "returned", at: at + 50 },
    ],
    jobs: [
      {
        id,
        type,
        token,
        state: "succeeded",
        attempts: 1,
        result: execution,
        createdAt: at,
        slot: null,
        batchId: null,
        ...rest,
      },
    ],
    claims: [{ jobId: id, type, process, grantedAt: at, heldFrom: at, heldUntil: at + 50 }],
  } satisfies Partial<Evidence>
}

const violations = (...parts: Partial<Evidence>[]) =>
  check({
    journal: parts.flatMap((part) => part.journal ?? []),
    jobs: parts.flatMap((part) => part.jobs ?? []),
    claims: parts.flatMap((part) => part.claims ?? []),
    transfers: parts.flatMap((part) => part.transfers ?? []),
    batches: parts.flatMap((part) => part.batches ?? []),
  }).violations.map(({ detail }) => detail)

const firstTry = (type = "plain") => ({ ...cleanRun(1, { type }), jobs: [] })
const frozen = (at: number): Partial<Evidence> => ({
  journal: [{ event: "struck", process: "a", halted: true, at } satisfies Entry],
})
const limited = (times: number[]) => times.map((at, i) => cleanRun(i, { type: "limited", at }))
const slots = (times: number[]) => times.map((slot, i) => cleanRun(i, { type: "slot", slot, at: slot }))

describe("the chaos checker", () => {
  it("accepts a job that ran again because its worker was frozen", () => {
    expect(violations(firstTry(), frozen(210), cleanRun(1, { process: "b", at: 21_000 }))).toEqual([])
  })

  it("notices a job that ran again for no reason", () => {
    expect(violations(firstTry(), cleanRun(1, { process: "b", at: 900 }))).toEqual([
      expect.stringContaining("no fault struck"),
    ])
  })

  it("does not let a fault excuse a repeat of work that ended long before it", () => {
    expect(violations(firstTry(), frozen(60_000), cleanRun(1, { process: "b", at: 900 }))).toHaveLength(1)
  })

  it("lets nothing excuse a repeat of an at-most-once job", () => {
    expect(violations(firstTry("once"), frozen(210), cleanRun(1, { type: "once", process: "b", at: 21_000 }))).toEqual([
      "at-most-once job 1 ran 2 times",
    ])
  })

  it("notices work that stood still for a minute, unless status said so or a job of its type ended", () => {
    const waited = cleanRun(1, { at: 0, endedAt: 70_000 })
    const status = (ok: (at: number) => boolean): Partial<Evidence> => ({
      journal: [1000, 30_000, 61_000, 69_000].map((at) => ({
        event: "status",
        ok: ok(at),
        problems: [],
        epochMs: at,
        at,
      })),
    })
    const [quiet, honest] = [status(() => true), status((at) => at < 61_000)]
    expect(violations(waited, quiet)).toEqual([expect.stringContaining("1 plain jobs stood still for 60 s")])
    expect(violations(waited, honest)).toEqual([])
    expect(violations(waited, quiet, cleanRun(2, { endedAt: 40_000 }))).toEqual([])
    expect(violations(waited, quiet, cleanRun(2, { type: "flaky", endedAt: 40_000 }))).toHaveLength(1)
    expect(violations(cleanRun(1, { at: 65_000, endedAt: 70_000 }), quiet)).toEqual([])
  })

  it("notices an accepted job that is gone, and one that never finished", () => {
    expect(violations(firstTry(), cleanRun(2, { state: "running" }))).toEqual([
      'job 1 was accepted as "job 1", and the database has nothing',
      "job 2 (plain) is still running",
    ])
  })

  it("notices two outcomes for a job, and two jobs for an enqueue", () => {
    expect(violations(cleanRun(1), { jobs: cleanRun(1).jobs })).toEqual(["job 1 has 2 outcomes"])
    expect(violations(cleanRun(1), cleanRun(2, { token: "job 1" }))).toEqual(['"job 1" became jobs 1 and 2'])
  })

  it("notices a result from a worker that no longer owned the job", () => {
    expect(violations(firstTry(), frozen(210), cleanRun(1, { process: "b", at: 21_000, result: "a/1" }))).toEqual([
      "job 1 has the late result of a/1, but it belonged to b by then",
    ])
  })

  it("notices a transactional write that is missing or doubled", () => {
    const [job, write] = [cleanRun(1, { type: "transfer" }), { jobId: 1, execution: "a/1" }]
    expect(violations(job, { transfers: [write] })).toEqual([])
    expect(violations(job)).toEqual(["transfer 1 is succeeded, and was written by no one"])
    expect(violations(job, { transfers: [write, write] })).toHaveLength(1)
  })

  it("notices a slot that fired twice, never or early", () => {
    expect(violations(...slots([0, 2000, 4000]))).toEqual([])
    expect(violations(...slots([0, 2000, 2000]))).toEqual([expect.stringContaining("fired twice")])
    expect(violations(...slots([0, 4000]))).toEqual([expect.stringContaining("never fired")])
    expect(violations(cleanRun(1, { type: "slot", slot: 2000, at: 1900 }))).toEqual([
      expect.stringContaining("100 ms early"),
    ])
  })

  it("allows exactly the limits, and not one more", () => {
    const spaced = (ms: number) => limited(Array.from({ length: 11 }, (_, i) => i * ms))
    expect(violations(...spaced(100))).toEqual([])
    expect(violations(...spaced(99))).toEqual(["11 starts were granted in one second"])
    expect(violations(...limited([0, 10, 50]))).toEqual([])
    expect(violations(...limited([0, 10, 49]))).toEqual([
      "3 limited jobs were claimed at once",
      "3 limited handlers ran at once",
    ])
  })

  it("notices a batch count that is off by one, and a missing follow-up", () => {
    const items = Array.from({ length: 9 }, (_, i) => cleanRun(i, { batchId: 1 }))
    const batch = { id: 1, token: "batch", state: "failed", total: 9, completed: 8, failed: 1, found: 7 }
    const followUp = cleanRun(9, { token: "batch/follow-up" })
    expect(violations(...items, followUp, { batches: [batch] })).toEqual([])
    expect(violations(...items, followUp, { batches: [{ ...batch, completed: 9 }] })).toHaveLength(1)
    expect(violations(...items, { batches: [batch] })).toEqual(["batch 1 has 0 follow-up jobs"])
  })
})

describe("the checker of sequences and dependants", () => {
  const first = cleanRun(1, { token: "s #0", at: 100 })

  it("passes jobs that ran one after the other", () => {
    expect(violations(first, cleanRun(2, { token: "s #1" }), cleanRun(3, { token: "join after s #0 & s #1" }))).toEqual(
      [],
    )
  })

  it.each([
    ["overlaps the job before it", 120],
    ["ran before the job before it", 0],
  ])("notices a job that %s", (_, at) => {
    expect(violations(first, cleanRun(2, { token: "s #1", at }))).toEqual([
      expect.stringContaining("started before job 1"),
    ])
  })

  it("notices a dependant that started early, or though its parent failed", () => {
    expect(violations(first, cleanRun(2, { token: "x after s #0", at: 120 }))).toHaveLength(1)
    const failed = cleanRun(1, { token: "root", type: "doomed", state: "failed" })
    expect(violations(failed, cleanRun(2, { token: "x after root" }))).toHaveLength(1)
  })
})
