import { randomBytes } from "node:crypto"
import type { Project } from "../../test/support/binary.ts"
import { zip } from "../../test/jobs/plugins/packages.ts"
import type { Answer, Case } from "./case.ts"
import {
  companiesFile,
  densePayload,
  exactPayload,
  filled,
  fullJobs,
  growingPayload,
  MiB,
  pluginManifest,
  times,
} from "./shapes.ts"

type Content = string | Uint8Array

const withSource = (file: string) =>
  `handlers:\n  work: { command: ["true"] }\nsources:\n  ${file}: { type: work, command: [cat, ${file}], timeoutSeconds: 600 }\n`

export function fileCases(project: Project): Case[] {
  let files = 0
  /** In `command`, FILE is the case's own file. FILE.yaml has a source of the same name, which prints that file. */
  const through =
    (label: string, command: string) =>
    (expected: Case["expected"], what: string, make: () => Content | Promise<Content>): Case => ({
      name: `${label}: ${what}`,
      expected,
      untimed: expected === "finished",
      prepare: async () => {
        const file = `input${++files}`
        await project.write(file, await make())
        await project.write(`${file}.yaml`, withSource(file))
        return async (): Promise<Answer> => {
          const { code, stdout, stderr } = await project.spawn(...command.replaceAll("FILE", file).split(" "))
          await project.write(file, "")
          // A source that cannot be read is reported, and does not fail the command.
          const [, sourceError] = /^  "error": "(.*)"/m.exec(stdout) ?? []
          if (sourceError !== undefined) return { outcome: "refused", message: sourceError }
          if (code === 0) return { outcome: "finished" }
          const crashed = code !== 1 || /\n\s+at |RangeError|call stack/.test(stderr)
          return { outcome: crashed ? "broke" : "refused", message: stderr || stdout }
        }
      },
    })

  const jobFiles = [
    through("enqueue --file", "enqueue work --file FILE"),
    through("batches create --file", "batches create large --type work --file FILE"),
  ].flatMap((jobs, index) => [
    jobs("refused", "2,000,000 jobs", () => "{}\n".repeat(2_000_000)),
    jobs("refused", "500,001 jobs", () => "{}\n".repeat(500_001)),
    jobs("refused", "a byte past 48 MB", () => "\n".repeat(48 * MiB + 1)),
    jobs("refused", "48 MB of [", () => '{"payload":'.padEnd(48 * MiB - 1, "[") + "}"),
    jobs("refused", "one line of 48 MB", () => filled('{"payload":[', "{}", "]}", 48 * MiB)),
    jobs("refused", "48 MB of numbers that are 7 GB written out", () => `{"payload":${growingPayload}}\n`.repeat(7000)),
    jobs("finished", "48 MB of empty lines", () => "{}".padStart(48 * MiB, "\n")),
    jobs("finished", "500,000 jobs in 48 MB", () => fullJobs(500_000, 100, `f${index}`).join("\n")),
    jobs("finished", "48 MB of dense payloads", () => `{"payload":${densePayload}}\n`.repeat(48)),
  ])

  const withFlag = through("enqueue --file --payload", `enqueue work --file FILE --payload "${"x".repeat(100)}"`)
  const config = through("cronqueue.yaml", "switch --config FILE")
  const schedules = (count: number) =>
    `schedules:\n${times(count, (index) => `  s${index}: { type: work, cron: "0 3 * * *" }`).join("\n")}`
  const source = through("a source's output", "schedules refresh FILE --json --config FILE.yaml")
  const entries = (count: number, note = "") =>
    `[${times(count, (index) => `{"key":${index},"cron":"@yearly","payload":{"note":"${note}"}}`).join(",")}]`
  const companies = through("companies import", "companies import FILE")
  const document = through("documents add", "documents add FILE")
  const plugin = through("plugins check", "plugins check FILE")
  const install = through("plugins install", "plugins install FILE")
  const archive = (files: Record<string, Content>) => zip({ "manifest.json": pluginManifest, ...files })
  const noise = { noise: randomBytes(MiB) }

  return [
    ...jobFiles,
    withFlag("refused", "500,000 jobs that come to 65 MB", () => '{"tenant":"12345"}\n'.repeat(500_000)),
    config("refused", "a byte past 8 MB", () => "#".repeat(8 * MiB + 1)),
    config("finished", "8 MB of comments", () => `#${"x".repeat(126)}\n`.repeat(MiB / 16)),
    config("refused", "8 MB of [", () => "[".repeat(8 * MiB)),
    config("refused", "8 MB of values", () => filled("x-a: [", "1", "]", 8 * MiB)),
    config("refused", "100,000 levels of lists", () => `x-a:\n  ${"- ".repeat(100_000)}1`),
    config("finished", "400,000 tokens of values", () => filled("x-a: [", "1", "]", 399_990)),
    config("finished", "21,000 schedules", () => schedules(21_000)),
    config("refused", "22,000 schedules", () => schedules(22_000)),
    source("refused", "a byte past 64 MB", () => " ".repeat(64 * MiB + 1)),
    source("refused", "64 MB of [", () => "[".repeat(64 * MiB)),
    source("refused", "250,001 entries", () => entries(250_001)),
    source("refused", "64 MB of dense payloads", () =>
      filled("[", `{"key":1,"payload":${densePayload}}`, "]", 64 * MiB),
    ),
    source("refused", "numbers that are 500 MB written out", () =>
      filled("[", `{"key":1,"cron":"@yearly","payload":${growingPayload}}`.padEnd(140_000), "]", 64 * MiB),
    ),
    source(
      "finished",
      "3,000,000 exact numbers",
      () => `[${times(11, (key) => `{"key":${key},"cron":"@yearly","payload":${exactPayload}}`).join(",")}]`,
    ),
    source("finished", "250,000 entries in 64 MB", () => entries(250_000, `ő${"x".repeat(210)}`)),
    companies("finished", "1,000,000 characters", () => companiesFile(1_000_000)),
    companies("refused", "a character more", () => companiesFile(1_000_001)),
    document("finished", "50 MB", () => Buffer.alloc(50 * MiB, "y")),
    document("refused", "a byte more", () => Buffer.alloc(50 * MiB + 1, "y")),
    plugin("finished", "50 MB unpacked", () => archive({ ...noise, zeros: Buffer.alloc(49 * MiB - 1000) })),
    // The route's case has installed version 1.0.0.
    install("finished", "50 MB unpacked", () =>
      archive({
        ...noise,
        "manifest.json": pluginManifest.replace("1.0.0", "2.0.0"),
        zeros: Buffer.alloc(49 * MiB - 1000),
      }),
    ),
    plugin("refused", "a byte more", () => archive({ ...noise, zeros: Buffer.alloc(49 * MiB) })),
    plugin("refused", "a byte past 10 MB packed", () => Buffer.alloc(10 * MiB + 1)),
    plugin("finished", "a template of 48 MB, which is left out", () =>
      archive({ ...noise, "email-templates/a.json": filled("[", "{}", "]", 48 * MiB) }),
    ),
  ]
}
