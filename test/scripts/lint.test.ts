import { build } from "esbuild"
import { spawnSync } from "node:child_process"
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import { describe, expect, it, onTestFinished } from "vitest"
import { root } from "../../scripts/bundle.ts"

/** Runs Node in a throwaway project that has these files and the real linter settings. */
const runIn = (files: Record<string, string>, args: Array<string>) => {
  const project = mkdtempSync(join(tmpdir(), "cronqueue-lint-"))
  onTestFinished(() => rmSync(project, { recursive: true, force: true }))
  copyFileSync(join(root, ".oxlintrc.json"), join(project, ".oxlintrc.json"))
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true })
    writeFileSync(join(project, path), text)
  }
  return spawnSync(process.execPath, args, { cwd: project, encoding: "utf8" })
}

describe("the linter", () => {
  const lint = (files: Record<string, string>) => {
    const { status, stdout } = runIn(files, [join(root, "node_modules/oxlint/bin/oxlint"), "--format=json", "src"])
    const report: { diagnostics: Array<{ filename: string; code: string }> } = JSON.parse(stdout)
    const refusals = report.diagnostics.filter(({ code }) => code.includes("no-restricted-imports"))
    return { status, stdout, refused: refusals.map(({ filename }) => filename).toSorted() }
  }

  const importing = (path: string) => `export { a } from "${path}"\n`

  const expectAllRefused = (files: Record<string, string>) => {
    const { status, refused, stdout } = lint(files)
    expect(refused).toEqual(Object.keys(files).toSorted())
    expect(status).toBe(1)
    return stdout
  }

  it("refuses an import from the queue, at any depth, into a folder that builds on it", () => {
    const above = "batches limits schedules notifications workflows people operations reports schema".split(" ")
    const files = above.flatMap((folder) => [
      [`src/services/queue/${folder}.ts`, importing(`../${folder}/a.ts`)],
      [`src/services/queue/claim/${folder}.ts`, importing(`../../${folder}/a.ts`)],
    ])
    expect(expectAllRefused(Object.fromEntries(files))).toContain("That folder builds on the queue")
  })

  it("refuses a type-only or a dynamic import like any other", () => {
    expectAllRefused({
      "src/services/queue/types.ts": 'import type { A } from "../batches/a.ts"\nexport type B = A\n',
      "src/services/queue/dynamic.ts": 'export const load = () => import("../batches/a.ts")\n',
    })
  })

  it("refuses an import of the test kit by the engine", () => {
    expectAllRefused({
      "src/domain/schedules/a.ts": importing("../../testing/index.ts"),
      "src/services/a.ts": importing("../testing/index.ts"),
      "src/services/queue/claim/a.ts": importing("../../../testing/index.ts"),
      "src/programs/a.ts": importing("../testing/index.ts"),
      "src/programs/cli/host/a.ts": importing("../../../testing/index.ts"),
      "src/public/a.ts": importing("../testing/index.ts"),
    })
  })

  it("refuses an import of a higher layer, and a pack's import of the engine's insides", () => {
    expectAllRefused({
      "src/domain/a.ts": importing("../services/a.ts"),
      "src/services/queue/claim/a.ts": importing("../../../programs/a.ts"),
      "src/services/queue/claim/b.ts": importing("../../../http.ts"),
      "src/programs/http/handlers/a.ts": importing("../../../jobs/office/a.ts"),
      "src/programs/a.ts": importing("../binary/binary.ts"),
      "src/testing/a.ts": importing("../jobs/plugins/a.ts"),
      "src/jobs/office/nav/client/a.ts": importing("../../../../services/a.ts"),
    })
  })

  it("allows imports that point down", () => {
    const result = lint({
      "src/services/batches/a.ts": importing("../queue/claim/a.ts"),
      "src/services/queue/claim/a.ts":
        importing("../../database/a.ts") + 'export * from "../../../domain/schedules/a.ts"',
      "src/testing/a.ts": importing("../programs/a.ts"),
      "src/jobs/office/a.ts": importing("../../index.ts"),
      "src/binary/a.ts": importing("../testing/index.ts"),
    })
    expect(result).toMatchObject({ status: 0, refused: [] })
  })
})

describe("the check of folders", () => {
  const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href
  const check = (files: Record<string, string>) =>
    runIn(files, ["--import", tsx, join(root, "scripts/check-folders.ts")])

  it("fails where two folders import each other, and names the imports and the remedy", () => {
    const { status, stderr } = check({
      "src/orders/order.ts": 'import { price } from "../stock/price.ts"',
      "src/stock/reserve.ts": '// Holds goods.\nimport type { Order } from "../orders/order.ts"',
    })
    expect(status).toBe(1)
    expect(stderr).toContain(
      "src/orders and src/stock import each other:\n" +
        "  src/orders/order.ts:1 imports src/stock/price.ts\n" +
        "  src/stock/reserve.ts:2 imports src/orders/order.ts\n",
    )
    expect(stderr).toContain("move what both need into the lower folder")
  })

  it("counts a folder and its child as two, and counts re-exports and dynamic imports", () => {
    const { status, stderr } = check({
      "src/orders/index.ts": 'export const load = () => import("./refunds/refund.ts")',
      "src/orders/refunds/refund.ts": 'export * from "../order.ts"',
    })
    expect(status).toBe(1)
    expect(stderr).toContain("src/orders and src/orders/refunds import each other")
  })

  it("passes where imports go one way, whatever the comments say", () => {
    const result = check({
      "src/orders/order.ts": 'import "../stock/price.ts"\nimport "./line.ts"',
      "src/orders/line.ts": 'import "./order.ts"',
      "src/stock/price.ts": '/** Called from "../orders/order.ts". */',
    })
    expect(result).toMatchObject({ status: 0, stderr: "" })
  })
})

it("importing the test kit loads no pack", async () => {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["src/testing/index.ts"],
    bundle: true,
    packages: "external",
    format: "esm",
    write: false,
    metafile: true,
  })
  // A set's loop also visits what is added on the way, so this follows every static import.
  const loaded = new Set(["src/testing/index.ts"])
  for (const file of loaded) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? []) if (kind !== "dynamic-import") loaded.add(path)
  }
  expect(loaded).toContain("src/programs/assemble.ts")
  expect([...loaded].filter((file) => file.startsWith("src/jobs/"))).toEqual([])
})
