import { Duration, Option, Result } from "effect"
import { describe, expect, it } from "vitest"
import { parseDuration } from "../../../src/domain/duration.ts"
import { parseJobLines } from "../../../src/programs/cli/jobs-file.ts"
import { printable, table } from "../../../src/programs/cli/kit/output.ts"
import { formatTime, parseTime } from "../../../src/programs/cli/kit/time.ts"

const instant = (text: string) => Option.getOrUndefined(parseTime(text, "Europe/Budapest"))?.toISOString()

describe("times that people type", () => {
  it.each([
    ["2027-03-14T09:00:00Z", "2027-03-14T09:00:00.000Z"],
    ["2027-03-14t09:00:00.123456z", "2027-03-14T09:00:00.123Z"],
    ["2027-03-14T09:00-0530", "2027-03-14T14:30:00.000Z"],
    ["2027-03-14 09:00:00+02", "2027-03-14T07:00:00.000Z"],
    ["2027-03-14 09:00 UTC", "2027-03-14T09:00:00.000Z"],
    ["2027-03-14 9:00", "2027-03-14T08:00:00.000Z"],
    ["2027. 07. 01. 09:00", "2027-07-01T07:00:00.000Z"],
    ["2027/7/1", "2027-06-30T22:00:00.000Z"],
  ])("%s is %s", (text, expected) => expect(instant(text)).toBe(expected))

  it.each(["01/02/2027", "2027-02-30", "2027-03-14T25:00", "tomorrow", "1800000000", "2027-03-14T09:00+25:00", ""])(
    "%j is refused rather than guessed at",
    (text) => expect(instant(text)).toBeUndefined(),
  )

  it("a time that a command printed reads back as the same instant, also in the hour that comes twice", () => {
    for (const time of ["2027-10-31T00:30:00.000Z", "2027-10-31T01:30:00.000Z"]) {
      expect(instant(formatTime(time, "Europe/Budapest"))).toBe(time)
    }
  })

  it("a duration needs its unit, in any common spelling", () => {
    const seconds = (text: string) => Option.getOrUndefined(Option.map(parseDuration(text), Duration.toSeconds))
    expect(["90s", "1h30m", "2 Days", "1.5 min", "PT5M"].map(seconds)).toEqual([90, 5400, 172_800, 90, 300])
    expect(["90", "1 month", "-5s", ""].map(seconds)).toEqual([undefined, undefined, undefined, undefined])
  })
})

describe("a jobs file", () => {
  const read = (text: string) => Result.merge(parseJobLines(text, { type: "remind", tenant: "default" }))

  it("reads the same with Windows line ends, empty lines, capitals, nulls and numeric ids", () => {
    expect(
      read('\r\n{"Payload": {"a": 1}, "TENANT": 123, "key": null, "at": "2027-03-14 09:00Z"}\r\n\r\n{}\r\n'),
    ).toEqual({
      lines: [2, 4],
      jobs: [
        '{"type":"remind","tenant":"123","payload":{"a":1},"at":"2027-03-14T09:00:00.000Z"}',
        '{"type":"remind","tenant":"default"}',
      ],
    })
  })

  it.each([
    ['{}\n{"payload": }', "line 2: it is not valid JSON"],
    ['[{"payload": 1}]', "line 1: each line must be one whole JSON object"],
    ['{\n  "payload": 1\n}', "line 1: each line must be one whole JSON object"],
    ['{"tennant": "a"}', 'line 1: unknown field "tennant". Did you mean "tenant"?'],
    ['{"at": "03/04/2027"}', '"at" must be a time with the year first'],
    ["{}\r".repeat(500_001), "line 500001: a file may have 500,000 jobs"],
    [`{"payload": [${"0,".repeat(1_000_000)}0]}`, "more than 1,000,000 values"],
    [`{"key": "${"k".repeat(201)}"}`, "its key has 201 characters"],
    [`{"payload": ${"[".repeat(65)}${"]".repeat(65)}}`, "more than 64 levels"],
    [`{"payload": ${"[".repeat(50_000)}${"]".repeat(50_000)}}`, "more than 128 levels"],
    [`{"payload": "${"x".repeat(2 ** 20)}"}`, "its payload is 1048578 bytes and the limit is 1048576"],
  ])("names the line and the cause of fault %#", (text, expected) => expect(read(text)).toContain(expected))

  it("is refused where flags or written-out numbers make its jobs more than one call takes", () => {
    const payload = "x".repeat(1_000_000)
    const withFlag = (text: string) => Result.merge(parseJobLines(text, { type: "remind", payload }))
    // The bad first line shows that this is found before any line is parsed.
    expect(withFlag(`{,}\n${"{}\n".repeat(1000)}`)).toContain("line 68: the jobs come to over 64 MB")
    expect(withFlag('{"Payload": 1}\n'.repeat(100))).toMatchObject({ jobs: { length: 100 } })
    const longNumbers = `{"payload": [${"1e1000,".repeat(1000)}0]}\n`
    expect(read(longNumbers.repeat(1000))).toMatch(/^line 5: .* over 4 MB longer/)
  })

  it("keeps every digit of a long number, even at the depth limit", () => {
    const payload = `${"[".repeat(64)}9007199254740993${"]".repeat(64)}`
    expect(read(`{"tenant": 9007199254740993, "payload": ${payload}}`)).toMatchObject({
      jobs: [`{"type":"remind","tenant":"9007199254740993","payload":${payload}}`],
    })
  })
})

describe("output for people", () => {
  it("shows control characters as text, so that a tenant's name cannot steer the terminal", () => {
    expect(printable("a\u001b[2Jb\r\u009b\n")).toBe(String.raw`a\x1b[2Jb\x0d\x9b` + "\n")
  })

  it("keeps each row of a table on one line, with numbers to the right", () => {
    const rows = [
      { id: 7, note: "two\nlines" },
      { id: 1200, note: null },
    ]
    expect(table(rows, { id: (row) => row.id, note: (row) => row.note })).toBe("  ID  NOTE\n   7  two lines\n1200  -")
  })
})
