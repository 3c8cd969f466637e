import { Result } from "effect"
import { expect, it } from "vitest"
import { parseForJavaScript } from "../../../src/domain/job-request.ts"
import { parseExact, parseRecord, stringifyExact } from "../../../src/domain/json/exact.ts"

it.each([
  ["1234567890123456789", "1234567890123456789"],
  ["-9007199254740993", "-9007199254740993"],
  ["0.33333333333333333333", "0.33333333333333333333"],
  ["10.0", "10.0"],
  ["1.50", "1.50"],
  ["1.5", "1.5"],
  ["1E21", "1e+21"],
  ["1.234567890123456789e18", "1234567890123456789"],
  ["-1.234567890123456789e-3", "-0.001234567890123456789"],
  ["0.01234567890123456789e3", "12.34567890123456789"],
  ["1e400", `1${"0".repeat(400)}`],
])("the number %s keeps its value", (given, written) => {
  const text = `{"1.0 \\" 2.0 \\\\":[${given},"${given}"]}`
  expect(stringifyExact(parseExact(text))).toBe(text.replace(`[${given},`, `[${written},`))
  expect(stringifyExact(parseExact(`[${given}]`), 2)).toBe(`[\n  ${written}\n]`)
})

it.each(["01.0", "1.", "1.0.0", "[1.0 1.0]", "{1.0:1}", '"1.0', "-", "1e"])("%s is still not JSON", (text) =>
  expect(() => parseExact(text)).toThrow(SyntaxError),
)

it("only a record's payload is exact, and a long number elsewhere is text", () => {
  const record = parseRecord('{"key":1234567890123456789,"priority":1.0,"payload":{"n":1.0}}')
  expect(stringifyExact(record)).toBe('{"key":"1234567890123456789","priority":1,"payload":{"n":1.0}}')
})

it("a number that JavaScript would change is found wherever it stands, and no other is", () => {
  const harmless = '"9007199254740993","a 9007199254740993",9007199254740992,0.33333333333333333333,1152921504606847000'
  const problemOf = (json: string) => Result.merge(Result.map(parseForJavaScript(json), () => "none"))
  for (const depth of [0, 1, 2, 150, 5000]) {
    const nested = (json: string) => '{"a":['.repeat(depth) + json + "]}".repeat(depth)
    expect(problemOf(nested(`[${harmless}]`))).toBe("none")
    expect(problemOf(nested("9007199254740993"))).toContain("9007199254740993")
    expect(problemOf(nested(`[${harmless},-1234567890123456.78]`))).toContain("-1234567890123456.78")
    expect(problemOf(nested(`1${"0".repeat(400)}`))).toContain("too large")
  }
})
