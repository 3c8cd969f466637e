import { Result } from "effect"
import { readFileSync } from "node:fs"
import { Webhook } from "standardwebhooks"
import { describe, expect, it } from "vitest"
import { webhookHeaders } from "../../../src/jobs/external/signature.ts"
import { parseConfig } from "../../../src/jobs/external/config/parse.ts"
import { configJsonSchema } from "../../../src/jobs/external/config/schema.ts"

const parse = (text: string, environment = {}) => parseConfig(text, "cronqueue.yaml", environment)
const configOf = (text: string, environment = {}) => Result.getOrThrow(parse(text, environment)).config
const faultsOf = (text: string, environment = {}) =>
  Result.match(parse(text, environment), { onSuccess: () => [], onFailure: ({ faults }) => faults })

describe("cronqueue.yaml", () => {
  it("reads each value as the type that belongs there, however it is spelled", () => {
    const config = configOf(`
handlers:
  backup: { command: [sleep, 1.0, true], timeoutSeconds: "600", atMostOnce: yes, expiry: Drop, priority: }
schedules:
  2027: { type: backup, cron: 0 3 * * *, tenant: 00123456, payload: { n: 1, text: "1", none: null, list: [true] } }
sources:
`)
    expect(config).toEqual({
      handlers: {
        backup: { command: ["sleep", "1.0", "true"], timeoutSeconds: 600, atMostOnce: true, expiry: "drop" },
      },
      schedules: {
        2027: {
          type: "backup",
          cron: "0 3 * * *",
          tenant: "00123456",
          payload: { n: 1, text: "1", none: null, list: [true] },
        },
      },
    })
  })

  it("may be empty, and may share keys through anchors under x-", () => {
    expect(configOf("# nothing yet\n")).toEqual({})
    expect(
      configOf("x-base: &base { timeoutSeconds: 5, command: [a] }\nhandlers:\n  b: { <<: *base, command: [b] }"),
    ).toEqual({
      handlers: { b: { timeoutSeconds: 5, command: ["b"] } },
    })
  })

  it("fills in variables as text that cannot change the file's structure", () => {
    const text = `
handlers:
  a:
    command: [sh, -c, "\${ODD} $\${KEPT} \${UNSET:-default} \${CRONQUEUE_JOB_ID}"]
    concurrency: \${LIMIT}
`
    expect(configOf(text, { ODD: '"]\nurl: x', LIMIT: "3" }).handlers).toEqual({
      a: { command: ["sh", "-c", '"]\nurl: x ${KEPT} default ${CRONQUEUE_JOB_ID}'], concurrency: 3 },
    })
  })

  it.each([
    ["handlers:\n  a:\n    comand: [x]", '3:5: handlers.a.comand: Unknown key. Did you mean "command"?'],
    [
      "handlers:\n  a:\n    command: [x]\n    timeout: 5",
      '4:5: handlers.a.timeout: Unknown key. Did you mean "timeoutSeconds"?',
    ],
    ["schedules:\n  a: { typ: x, cron: '@daily' }", '2:8: schedules.a.typ: Unknown key. Did you mean "type"?'],
    [
      "handlers: { a: { command: [x] } }\nschedules: { s: { type: A, every: 1h } }",
      'schedules.s.type: No handler has this name. Did you mean "a"?',
    ],
    [
      "handlers: { a: { command: [x] } }\nsources: { s: { type: a., sql: x } }",
      "sources.s.type: No handler has this name",
    ],
    ["handlers: { a: { command: [x] } }\non: { invoice.stored: ａ }", "on.invoice.stored: No handler has this name"],
    ["jobs: {}", "1:1: jobs: Unknown key. Known here: handlers, schedules"],
    ["handlers:\n  a:\n    command: php cli.php", "3:5: handlers.a.command: Expected a list"],
    ["handlers:\n  a:\n    command: []", "3:5: handlers.a.command"],
    [
      "handlers:\n  a: { command: [x], concurrency: 0 }",
      "2:22: handlers.a.concurrency: Expected a whole number from 1",
    ],
    ["handlers:\n  a: { command: [x], concurrency: many }", "2:22: handlers.a.concurrency: Expected a whole number"],
    ["handlers:\n  a: { command: [x], timeoutSeconds: 5m }", "handlers.a.timeoutSeconds: Expected a number of seconds"],
    ["handlers:\n  a: { command: [x], expiry: never }", 'handlers.a.expiry: Expected "keep" | "drop" | "replace"'],
    ["handlers:\n  a: { command: [x], url: 'http://h' }", "2:3: handlers.a: It has command and url"],
    ["handlers:\n  a: { timeoutSeconds: 1 }", "2:3: handlers.a: It needs one of: command, url"],
    ["handlers:\n  a:", "2:3: handlers.a: Expected keys with values"],
    ["handlers:\n  a: { command: [x], secret: s }", "handlers.a.secret: It goes only with url"],
    ["handlers:\n  a: { url: 'localhost:9000' }", "handlers.a.url: Expected an address that starts with http://"],
    ["handlers:\n  a: { command: [x], rate: { limit: 1, by: key } }", "A limit per key needs limitKey"],
    ["handlers:\n  a:\n    url: ${HOOK}", "3:5: handlers.a.url: The environment variable HOOK is not set"],
    ["schedules:\n  a:\n    type: x\n    cron: 61 * * * *", "4:5: schedules.a.cron: Invalid minute"],
    ["schedules:\n  a:\n    type: x\n    cron: '@daily'\n    zone: Mars/Base", "5:5: schedules.a.zone: Invalid zone"],
    ["schedules:\n  a:\n    type: x\n    cron: */5 * * * *", "A value that starts with * needs quotes"],
    ["schedules:\n  a: { cron: '@daily' }", "2:3: schedules.a.type: It is required"],
    ["schedules:\n  a: { type: x, cron: '@daily', payload: { id: 0012 } }", "0012 would become 12. Put it in quotes"],
    ["handlers:\n  a: { command: [x] }\n  a: { command: [y] }", "3:3: This key appears twice"],
    ["handlers:\n\ta: 1", "2:1: Indent with spaces"],
    ["on:\n  invoice.store: book", '2:3: on.invoice.store: Unknown event. Did you mean "invoice.stored"?'],
    ["handlers:\n  a:\n    priority:\u00a01\n    command: [x]", "3:5: This line has a no-break space"],
    ["```yaml\nhandlers: {}\n```", "1:1: Take out the ``` lines"],
    ["handlers:\r  a:\r    comand: [x]\r", "3:5: handlers.a.comand"],
    ["- a\n- b", "1:1: Expected keys with values"],
  ])("refuses %j with one fault, and its place", (text, expected) => {
    expect(faultsOf(text)).toEqual([expect.stringContaining(expected)])
  })

  it("names every fault, in the file's order, and never a secret", () => {
    const text = "handlers:\n  a:\n    url: ${HOOK}\n    secret: ${SECRET}\n  b: {}"
    const faults = faultsOf(text, { HOOK: "ftp://user:hunter2@host", SECRET: "whsec_hunter2!" })
    expect(faults.map((fault) => fault.split(": ")[0])).toEqual(
      ["3:5", "4:5", "5:3"].map((at) => `cronqueue.yaml:${at}`),
    )
    expect(faults.join()).not.toContain("hunter2")
  })

  it("refuses aliases that multiply or contain themselves", () => {
    const levels = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`)
    expect(faultsOf(["x-0: &a0 [1]", ...levels].join("\n"))).toEqual([expect.stringContaining("alias")])
    expect(faultsOf("schedules:\n  a: { type: x, cron: '@daily', payload: &p [*p, *p] }")).toHaveLength(1)
  })

  it("ships a JSON Schema that matches what it accepts", () => {
    const shipped: unknown = JSON.parse(
      readFileSync(new URL("../../../cronqueue.schema.json", import.meta.url), "utf8"),
    )
    expect(shipped).toEqual(configJsonSchema())
  })
})

describe("a webhook's secret", () => {
  const faultsWith = (SECRET: string) => faultsOf("handlers:\n  a: { url: http://a, secret: '${SECRET}' }", { SECRET })

  it.each(["mysecret1", "mysecret12", "bXlzZWNyZR==", "abcd=", "whsec_bXlzZWNyZQ", "whsec_"])(
    "is refused with the form that is needed: %s",
    (secret) => expect(String(faultsWith(secret))).toContain("Expected whsec_ and then base64"),
  )

  it.each([
    ["mysecret", undefined],
    ["whsec_bXlzZWNyZQ==\n", undefined],
    ["my-secret!", { format: "raw" } as const],
  ])("gives a signature that the reference library verifies: %j", (secret, format) => {
    expect(faultsWith(secret)).toEqual([])
    expect(new Webhook(secret, format).verify("{}", webhookHeaders({ id: "a", body: "{}", secret }))).toEqual({})
  })
})

it.each([
  [`x-a:\n  ${"- ".repeat(20_000)}1`, "nested too deeply"],
  ["[".repeat(129), "nested more than 128 levels"],
  [`x-a: [${"1,".repeat(200_000)}]`, "more than 400,000 YAML tokens"],
])("a file past a limit is refused with that limit: %#", (text, limit) =>
  expect(String(faultsOf(text))).toContain(limit),
)
