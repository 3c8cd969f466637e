import { createHash } from "node:crypto"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { type PluginContext, pluginContext } from "../../../src/testing/index.ts"
import { job, plugin, zip } from "./packages.ts"

const template = {
  name: "Welcome",
  requiredData: ["name"],
  optionalData: ["note"],
  locales: {
    hu: { subject: "Szia\n{{name}}", html: "<p>{{name}}{{note}}</p>", text: "{{name}} {{note}}|{{other}}|{{ name }}" },
    en: { subject: "Hi {{name}}", html: "<style>a > b { color: red }</style><!-- x -->{{name}}", text: "{{name}}" },
  },
}

const handlers = {
  imports: `return { data: { shared: first === second, level: Level.High, json: words.hello, late, hash: typeof createHash, pg: typeof Pool } }`,
  chatty: `ctx.logger.warn("x".repeat(1000)); ctx.logger.info("x".repeat(1001)); ctx.logger.error(new Error("boom"))
    ctx.logger.info({ a: 1 }); for (let n = 0; n < 200; n++) ctx.logger.info(n)`,
  today: "return { summary: ctx.devMode ? params.today : 'the real date' }",
  returns: "return (globalThis as any).pluginResult",
  throws: "throw (globalThis as any).pluginResult",
}

let kit: PluginContext
beforeAll(async () => {
  kit = await pluginContext(
    plugin(
      { scheduledJobs: Object.keys(handlers).map((id) => job({ id, handler: id })) },
      {
        "email-templates/welcome.json": JSON.stringify(template),
        "locales/en.json": '{ "hello": "Hello" }',
        "server/state.ts": "export const state = {} satisfies object",
        "server/a.ts": 'export { state as first } from "./state"; export enum Level { Low, High }',
        "server/b.js": 'export { state as second } from "./state.ts"; export const late = await Promise.resolve(7)',
        "server/jobs.ts": `
          import { JobContext, type JobParams } from "@racona/sdk/server"
          import { createHash } from "node:crypto"
          import { Pool } from "pg"
          import words from "../locales/en.json"
          import { first, Level } from "./a.js"
          import { late, second } from "./b.js"
          ${Object.entries(handlers)
            .map(([name, body]) => `export async function ${name}(params: JobParams, ctx: JobContext) { ${body} }`)
            .join("\n")}`,
      },
    ),
  )
})
afterAll(() => kit.close())

const running = (jobId: string, pluginResult: unknown) => {
  Object.assign(globalThis, { pluginResult })
  return kit.run(jobId)
}

describe("a plugin's code", () => {
  it("is TypeScript that imports its own modules, JSON, Node's modules and the SDK's types", async () => {
    const data = { shared: true, level: 1, json: "Hello", late: 7, hash: "function", pg: "function" }
    expect(await kit.run("imports")).toEqual({ data })
  })

  it("logs 200 lines of 1,000 characters, and then a count of the rest", async () => {
    await kit.run("chatty")
    expect(kit.logs.slice(0, 4)).toEqual([
      { level: "warn", message: "x".repeat(1000) },
      { level: "info", message: `${"x".repeat(1000)}…` },
      { level: "error", message: "boom" },
      { level: "info", message: '{"a":1}' },
    ])
    expect(kit.logs.slice(200)).toEqual([{ level: "warn", message: "4 more log lines were dropped" }])
  })

  it("returns a summary of 1,000 characters and 16 KB in all, past which only the summary is kept", async () => {
    const sized = (bytes: number) => ({
      summary: "s",
      data: { x: "x".repeat(bytes - '{"summary":"s","data":{"x":""}}'.length) },
    })
    expect(await running("returns", sized(16_384))).toEqual(sized(16_384))
    expect(await running("returns", sized(16_385))).toEqual({ summary: "s", truncated: true })
    expect(await running("returns", { summary: "s".repeat(1001), extra: 1 })).toEqual({ summary: "s".repeat(1000) })
    expect(await running("returns", { summary: "s", data: { big: 1n } })).toEqual({ summary: "s", truncated: true })
    expect(await running("returns", { summary: 5, data: "text" })).toBeNull()
  })

  it("is in devMode where a test gives it today", async () => {
    expect(await kit.run("today", { today: "2030-01-15" })).toEqual({ summary: "2030-01-15" })
    expect(await kit.run("today")).toEqual({ summary: "the real date" })
  })

  it("may throw what is not an Error", async () => {
    const cycle: Record<string, unknown> = { code: 5 }
    cycle.self = cycle
    await expect(running("throws", "plain text")).rejects.toThrow(/^plain text$/)
    await expect(running("throws", undefined)).rejects.toThrow(/^undefined$/)
    await expect(running("throws", cycle)).rejects.toThrow(/code: 5/)
  })
})

describe("ctx.email", () => {
  const send = (request: object) =>
    kit.ctx.email!.send({ to: "a@example.com", template: "welcome", data: {}, ...request })
  const rendered = async (request: object) => {
    expect(await send(request)).toEqual({ success: true, messageId: expect.any(String) })
    return kit.emails.at(-1)!
  }

  it("fills in a template unescaped, in Hungarian unless it has the locale", async () => {
    expect(await rendered({ data: { name: "<b>$&</b>" }, locale: "de" })).toEqual({
      to: ["a@example.com"],
      template: "demo:welcome",
      subject: "Szia <b>$&</b>",
      html: "<p><b>$&</b></p>",
      text: "<b>$&</b> |{{other}}|{{ name }}",
    })
    expect((await rendered({ data: { name: { a: 1 } }, locale: "en" })).text).toBe('{"a":1}')
    expect((await rendered({ data: { name: "n".repeat(300) } })).subject).toHaveLength(200)
  })

  it("takes scripts and inline handlers out of the HTML, and leaves the rest", async () => {
    const name = `<SCRIPT>run()</SCRIPT><a href="/?a=1&amp;one=2" onClick='run()'>on = 1 < 2</a><img src=x.png onerror=run()>`
    expect((await rendered({ data: { name }, locale: "en" })).html).toBe(
      `<style>a > b { color: red }</style><!-- x --><a href="/?a=1&amp;one=2">on = 1 < 2</a><img src="x.png">`,
    )
  })

  it.each([
    [{ data: { name: null } }, "required data is missing: name"],
    [{ template: "gone" }, "email-templates/gone.json"],
    [{ to: "a@example.com\r\nBcc: b@example.com" }, "to"],
    [{ to: [] }, "to"],
  ])("answers %j with a failure instead of throwing", async (request, error) => {
    expect(await send(request)).toEqual({ success: false, error: expect.stringContaining(error) })
  })
})

describe("ctx.notifications", () => {
  const send = (request: object) => kit.ctx.notifications!.send({ title: "T", message: { hu: "Ü" }, ...request })

  it("merges userId and userIds", async () => {
    expect(await send({ userId: 2, userIds: [1, 2] })).toEqual({ success: true })
    expect(kit.notifications).toEqual([{ userIds: [2, 1], title: "T", message: { hu: "Ü" }, type: "info" }])
  })

  it.each([{}, { userIds: [] }, { userId: 0 }, { userIds: [1, 1.5] }, { userId: "1" }, { userId: 1, type: "loud" }])(
    "answers %j with a failure instead of throwing",
    async (request) => {
      expect(await send(request)).toEqual({ success: false, error: expect.any(String) })
    },
  )
})

describe("ctx.files", () => {
  const pdf = Buffer.from("%PDF-1.7\n%%EOF\n")
  const save = (request: object) => kit.ctx.files!.save({ data: pdf, fileName: "photo.png", ...request })

  it("judges a file's type by its content", async () => {
    expect(await save({})).toMatchObject({
      originalName: "photo.png",
      mimeType: "application/pdf",
      size: pdf.length,
      sha256: createHash("sha256").update(pdf).digest("hex"),
    })
    const mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    expect((await save({ data: await zip({ mimetype }, { compress: false }) })).mimeType).toBe(mimetype)
  })

  it.each([
    ["INVALID_MIME", () => save({ data: Buffer.from("plain text"), fileName: "a.pdf" })],
    ["INVALID_MIME", () => save({ allowedMimeTypes: ["image/png"] })],
    ["FILE_TOO_LARGE", () => save({ maxBytes: pdf.length - 1 })],
    ["FILE_TOO_LARGE", () => save({ data: new Uint8Array(10 * 1024 * 1024 + 1), maxBytes: Infinity })],
    ["INVALID_INPUT", () => save({ data: "text" })],
    ["INVALID_INPUT", () => save({ fileName: "" })],
    ["FILE_NOT_FOUND", () => kit.ctx.files!.read("../manifest.json")],
    ["PERMISSION_DENIED", () => kit.ctx.files!.createUploadUrl()],
    ["PERMISSION_DENIED", () => kit.ctx.files!.createDownloadUrl("id")],
  ])("throws %s (%#)", async (code, call) => {
    await expect(call()).rejects.toMatchObject({ name: "PluginFileError", code })
  })
})
