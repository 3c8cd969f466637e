import { ConfigProvider, Effect, Result } from "effect"
import { randomBytes } from "node:crypto"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { Plugins } from "../../../src/jobs/plugins/index.ts"
import { job, manifest, packageFiles, plugin, writeFiles, zip } from "./packages.ts"

const check = (source: string | Uint8Array) => Effect.runPromise(Effect.result(Plugins.check(source)))
const faults = async (source: string | Uint8Array) =>
  Result.match(await check(source), { onSuccess: () => [], onFailure: (refused) => refused.faults })
const places = async (source: string | Uint8Array) => (await faults(source)).map(({ place }) => place)
const problem = async (source: string | Uint8Array) => (await faults(source)).map((fault) => fault.problem).join()
const warnings = async (source: string) => Result.getOrThrow(await check(source)).warnings
const withJob = (overrides: object) => plugin({ scheduledJobs: [job(overrides)] })

describe("a manifest", () => {
  it.each([
    ["schedule", "*/5 * * * *"],
    ["schedule", "0,5 7 * * *"],
    ["schedule", "0,58 7 * * *"],
    ["schedule", "0 7 L * *"],
    ["schedule", "0 7 ? * 1#2"],
    ["schedule", "0 7 * * 5L"],
    ["schedule", "0 7 15W * *"],
    ["schedule", "0 7 LW * *"],
    ["schedule", "0 7 * * 5#L"],
    ["schedule", "0 7 1 * +MON"],
    ["id", "1-a"],
    ["id", "a".repeat(50)],
    ["handler", "h".repeat(100)],
    ["handler", "$_értesít"],
    ["timeoutSeconds", 10],
    ["timeoutSeconds", 3600],
    ["timezone", "America/New_York"],
    ["description", { hu: "Napi", en: "Daily" }],
    ["catchUp", "skip"],
    ["somethingElse", 1],
  ])("accepts a job's %s of %j", async (field, value) => {
    expect(await faults(withJob({ [field]: value }))).toEqual([])
  })

  it.each([
    ["schedule", "*/4 * * * *"],
    ["schedule", "*/7 * * * *"],
    ["schedule", "0,2 7 * * *"],
    ["schedule", "1,58 * * * *"],
    ["schedule", "1,58 0,23 * * *"],
    ["schedule", "@daily"],
    ["schedule", "0 0 7 * * *"],
    ["schedule", "0 0 30 2 *"],
    ["schedule", undefined],
    ["id", "ab"],
    ["id", "a".repeat(51)],
    ["id", "Upper"],
    ["handler", "h".repeat(101)],
    ["handler", "not-a-name"],
    ["timeoutSeconds", 9],
    ["timeoutSeconds", 3601],
    ["timeoutSeconds", 10.5],
    ["timeoutSeconds", "60"],
    ["timezone", "Mars/Olympus"],
    ["description", 5],
    ["catchUp", "all"],
  ])("refuses a job's %s of %j", async (field, value) => {
    expect(await places(withJob({ [field]: value }))).toEqual([`scheduledJobs[0].${field}`])
  })

  it("may declare 20 jobs, and not 21", async () => {
    const jobs = (length: number) =>
      plugin({ scheduledJobs: Array.from({ length }, (_, n) => job({ id: `job-${n}` })) })
    expect(await places(jobs(20))).toEqual([])
    expect(await places(jobs(21))).toEqual(["scheduledJobs"])
  })

  it("is refused with every fault at once, each with its place", async () => {
    const folder = writeFiles({
      "manifest.json": JSON.stringify(
        manifest({
          version: "1.0",
          icon: undefined,
          permissions: ["database", "root"],
          scheduledJobs: [job({ schedule: "* * * * *", timezone: "Nowhere" }), job({ timeoutSeconds: 1 }), null],
        }),
      ),
      "migrations/001.sql": " \n",
    })
    expect(await places(folder)).toEqual([
      "version",
      "icon",
      "permissions[1]",
      "permissions",
      "scheduledJobs[0].schedule",
      "scheduledJobs[0].timezone",
      "scheduledJobs[1].timeoutSeconds",
      "scheduledJobs[1].id",
      "scheduledJobs[2]",
      "migrations/001.sql",
      "server/jobs",
    ])
  })

  it("is read with a byte order mark, and a syntax error is given its line", async () => {
    expect(await faults(plugin({}, { "manifest.json": `\uFEFF${JSON.stringify(manifest())}` }))).toEqual([])
    expect(await problem(plugin({}, { "manifest.json": '{\r\n"id": "demo",\r\n}' }))).toMatch(/not valid JSON.*line 3/)
  })

  it("gets a warning for a missing export, a module that throws as it loads and a misspelt key", async () => {
    expect(await warnings(withJob({ handler: "toString", timeZone: "UTC", timeout: 30 }))).toEqual([
      { place: "scheduledJobs[0].timeZone", problem: 'is ignored. Did you mean "timezone"?' },
      { place: "scheduledJobs[0].timeout", problem: expect.stringMatching(/is ignored.*timeoutSeconds/) },
      { place: "scheduledJobs[0].handler", problem: expect.stringContaining('exports no function "toString"') },
    ])
    expect(await warnings(plugin({}, { "server/jobs.ts": 'throw new Error("No API key")' }))).toEqual([
      { place: "server/jobs", problem: expect.stringMatching(/could not be loaded: No API key/) },
    ])
  })
})

describe("a plugin's code", () => {
  const beside = { "src/lib/u.js": "export const u = 1", "src/types.ts": "export type T = 1" }
  const withCode = (code: string, more = {}) =>
    plugin({}, { ...beside, ...more, "server/jobs.ts": `${code}; export const work = async () => {}` })

  it.each([
    [
      'import { u } from "../src/lib/u.js"; u',
      /'\.\.\/src\/lib\/u\.js', imported by server\/jobs\.ts\..*into server\//,
    ],
    ['import "left-pad"', /left-pad.*node_modules\/ are not packed/],
    ['import "bun:sqlite"', /bun:/],
    ["Bun.env", /Bun is not defined/],
    ["const broken = (", /ParseError/],
  ])("is refused where it can never load: %s", async (code, reason) => {
    expect(await problem(withCode(code))).toMatch(reason)
  })

  it("gets a warning for a file that it imports only later, and none for types", async () => {
    const later = { "server/later.ts": 'export const load = () => import("../src/lib/u.js")' }
    const code = 'import type { T } from "../src/types"; type U = import("../src/types").T; () => import("./later.js")'
    expect(await warnings(withCode(code, later))).toEqual([
      { place: "server/later.ts", problem: expect.stringContaining('will fail when it imports "../src/lib/u.js"') },
    ])
  })
})

it.each([
  ["SCHEDULER_MAX_CONCURRENT", "two", "a whole number from 1 to 20"],
  ["SCHEDULER_DEFAULT_TIMEZONE", "Budapest", "an IANA zone"],
])("%s=%s is refused by name", async (name, value, expected) => {
  const provider = ConfigProvider.fromEnv({ env: { [name]: value } })
  const checking = Effect.provideService(Plugins.check(plugin()), ConfigProvider.ConfigProvider, provider)
  await expect(Effect.runPromise(checking)).rejects.toThrow(`${name} must be ${expected}`)
})

describe("an archive", () => {
  const renamed = async (to: string) => {
    const placeholder = "x".repeat(to.length)
    const archive = await zip(packageFiles({}, { [placeholder]: "content" }))
    return Buffer.from(archive.toString("latin1").replaceAll(placeholder, to), "latin1")
  }

  it("is read from a path or from bytes", async () => {
    const archive = await zip(packageFiles())
    expect(await faults(archive)).toEqual([])
    expect(await faults(join(writeFiles({ "demo.raconapkg": archive }), "demo.raconapkg"))).toEqual([])
  })

  it.each(["../outside.txt", "server/../../outside.txt", "/outside.txt", "..\\outside.txt", "C:/outside.txt"])(
    "is refused for holding %s",
    async (name) => {
      expect(await problem(await renamed(name))).toMatch(/relative path|absolute path/)
    },
  )

  it("is refused for a symbolic link, as a folder is", async () => {
    expect(await problem(await zip(packageFiles(), { mode: 0o120777 }))).toContain("symbolic link")
    const folder = plugin()
    symlinkSync("../manifest.json", join(folder, "server/link"))
    expect(await places(folder)).toEqual(["server/link"])
  })

  it("is refused past its packed size, its unpacked size or its compression ratio", async () => {
    const MiB = 1024 * 1024
    expect(await problem(new Uint8Array(10 * MiB + 1))).toContain("limit of 10 MiB")
    expect(await problem(await zip(packageFiles({}, { zeros: new Uint8Array(MiB) })))).toContain("100 times")
    const large = { noise: randomBytes(MiB), zeros: new Uint8Array(50 * MiB) }
    expect(await problem(await zip(packageFiles({}, large)))).toContain("limit of 50 MiB")
  })

  it("is refused with the cause when it is damaged, no ZIP, or wrapped in a folder", async () => {
    const damaged = await zip(packageFiles(), { compress: false })
    damaged.write("WORK", damaged.indexOf("work = async"))
    expect(await problem(damaged)).toContain("checksum")
    expect(await problem(Buffer.from("just text"))).toContain("not a usable .raconapkg")
    expect(await problem(await zip({ "demo/manifest.json": "{}" }))).toContain("Found demo/manifest.json")
  })

  it("is refused where one name is both a file and a folder", async () => {
    expect(await places(await zip(packageFiles({}, { server: "a file" })))).toEqual(["server"])
  })
})
