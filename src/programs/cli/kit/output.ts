import { Console as NodeConsole } from "node:console"
import { Console, Effect } from "effect"
import { CliOutput, Flag, GlobalFlag } from "effect/cli"
import { stringifyExact } from "../../../domain/json/exact.ts"
import { formatDuration, formatTime } from "./time.ts"

/** Whether `--json` was given. */
export const JsonOutput = GlobalFlag.Setting("json")({
  flag: Flag.Boolean("json").pipe(Flag.withDescription("Print one JSON value"), Flag.withDefault(false)),
})

/** A script cannot answer a question, so only a person at a terminal is asked. */
export const isAttended = Effect.map(JsonOutput, (json) => !json && process.stdin.isTTY && process.stdout.isTTY)

/** Under `--json`, sends what a plugin or an app prints with `console` to standard error, where it spoils no JSON. */
export const reserveOutputForJson = Effect.gen(function* () {
  if (yield* JsonOutput) Object.assign(console, new NodeConsole(process.stderr))
})

/** Shows control characters as escapes, so that a payload or a tenant's name cannot steer the terminal. */
export const printable = (text: string): string =>
  text.replaceAll(/[^\P{Cc}\n\t]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`)

/** Prints a command's result, once: `value` under `--json`, and otherwise the text or lines for people. */
export const print = (value: unknown, forPeople: () => string | ReadonlyArray<string>) =>
  Effect.gen(function* () {
    if (yield* JsonOutput) process.stdout.write(`${stringifyExact(value, 2)}\n`)
    else yield* Console.log(printable([forPeople()].flat().join("\n")))
  })

/** What a table or a list of details can show. */
export type Cell = string | number | boolean | Date | null | undefined

const cellText = (cell: Cell): string => {
  if (cell instanceof Date) return formatTime(cell)
  if (typeof cell === "boolean") return cell ? "yes" : "no"
  return cell === null || cell === undefined || cell === "" ? "-" : printable(String(cell))
}

const widestCell = 100

/** Rows in aligned columns, each named by its heading, or `whenEmpty` where there are none. */
export const table = <Row>(
  rows: ReadonlyArray<Row>,
  columns: Readonly<Record<string, (row: Row) => Cell>>,
  whenEmpty = "None.",
): string => {
  if (rows.length === 0) return whenEmpty
  const padded = Object.entries(columns).map(([heading, read]) => {
    const cells = rows.map(read)
    const texts = [heading.toUpperCase(), ...cells.map(cellText)]
      .map((text) => text.replaceAll(/\s+/g, " "))
      .map((text) => (text.length > widestCell ? `${text.slice(0, widestCell - 1)}…` : text))
    const width = texts.reduce((widest, text) => Math.max(widest, CliOutput.displayWidth(text)), 0)
    const numeric = cells.some((cell) => typeof cell === "number")
    return texts.map((text) => {
      const gap = " ".repeat(width - CliOutput.displayWidth(text))
      return numeric ? gap + text : text + gap
    })
  })
  const line = (index: number) => padded.map((column) => column[index]).join("  ")
  return Array.from({ length: rows.length + 1 }, (_, index) => line(index).trimEnd()).join("\n")
}

/** One thing's fields as aligned `Label  value` lines. Those that are null or undefined are left out. */
export const details = (fields: Readonly<Record<string, Cell>>): string => {
  const present = Object.entries(fields).filter(([, cell]) => cell !== null && cell !== undefined)
  const width = Math.max(...present.map(([label]) => label.length)) + 2
  return present
    .map(([label, cell]) => label.padEnd(width) + cellText(cell).replaceAll("\n", `\n${" ".repeat(width)}`))
    .join("\n")
}

/** `1 job`, `2 jobs`. */
export const count = (amount: number, singular: string, plural = `${singular}s`): string =>
  `${amount.toLocaleString("en")} ${amount === 1 ? singular : plural}`

/** A line such as `[██████░░░░░░] 50% 5/10, about 20s left`. */
export const progressLine = (done: number, total: number, millisLeft?: number): string => {
  const share = total === 0 ? 1 : Math.min(1, done / total)
  const bar = "█".repeat(Math.floor(share * 24)).padEnd(24, "░")
  const estimate = millisLeft === undefined ? "" : `, about ${formatDuration(Math.max(1000, millisLeft))} left`
  return `[${bar}] ${Math.floor(share * 100)}% ${done}/${total}${estimate}`
}

/**
 * A progress bar on standard error, which estimates the time left from the last half minute's pace.
 * A terminal gets one line redrawn; anything else gets a line for each change. It ends with its scope.
 */
export const progressBar = Effect.gen(function* () {
  const { stderr } = process
  const samples: Array<{ at: number; done: number }> = []
  let shown = ""
  yield* Effect.addFinalizer(() => Effect.sync(() => stderr.isTTY && stderr.write("\r\x1b[K")))
  return {
    update: (done: number, total: number, note = "") =>
      Effect.clockWith((clock) =>
        Effect.sync(() => {
          const at = clock.currentTimeMillisUnsafe()
          if (samples.at(-1)?.done !== done) samples.push({ at, done })
          while (samples.length > 2 && at - (samples[0]?.at ?? at) > 30_000) samples.shift()
          const [first = { at, done }] = samples
          const left =
            done > first.done && done < total ? ((total - done) * (at - first.at)) / (done - first.done) : undefined
          const line = printable(`${progressLine(done, total, left)}  ${note}`.trimEnd())
          const state = `${done}/${total} ${note}`
          if (stderr.isTTY) stderr.write(`\r${line.slice(0, (stderr.columns || 80) - 1)}\x1b[K`)
          else if (state !== shown) stderr.write(`${line}\n`)
          shown = state
        }),
      ),
  }
})
