import { Cause, Formatter, Logger, References } from "effect"
import { styleText } from "node:util"
import { messageOf } from "../../../domain/failure.ts"
import { printable } from "./output.ts"
import { formatTime } from "./time.ts"

type Style = Parameters<typeof styleText>[0]

const levelStyles: Readonly<Record<string, Style>> = { Fatal: "red", Error: "red", Warn: "yellow", Info: "green" }

const textOf = (value: unknown): string =>
  typeof value === "string" ? value : value instanceof Error ? messageOf(value) : Formatter.format(value)

const entryOf = ({ message, cause, fiber }: Logger.Options<unknown>) => ({
  message: [message].flat().map(textOf).join(" "),
  cause: cause.reasons.length === 0 ? undefined : Cause.pretty(cause),
  fields: fiber.getRef(References.CurrentLogAnnotations),
})

const readable = (colour: boolean) =>
  Logger.make((options) => {
    const paint = (style: Style, text: string) => (colour ? styleText(style, text, { validateStream: false }) : text)
    const { message, cause, fields } = entryOf(options)
    const notes = Object.entries(fields).flatMap(([name, value]) =>
      value === undefined || value === null ? [] : [`${name}=${textOf(value)}`],
    )
    return [
      paint("gray", formatTime(options.date).slice(11, 19)),
      paint(levelStyles[options.logLevel] ?? "gray", options.logLevel.toUpperCase().padEnd(5)),
      // Indenting keeps a line break in a job's text from passing for an entry of its own.
      printable(cause === undefined ? message : `${message}\n${cause}`).replaceAll("\n", `\n${" ".repeat(15)}`),
      ...(notes.length === 0 ? [] : [paint("gray", printable(notes.join(" ")).replaceAll("\n", " "))]),
    ].join(" ")
  })

const json = Logger.make((options) => {
  const { message, cause, fields } = entryOf(options)
  const head = { time: options.date.toISOString(), level: options.logLevel.toUpperCase(), message }
  return Formatter.formatJson(Object.assign({ ...head, ...fields, cause }, head))
})

/** Whether logs are for a person: on a terminal, unless `CRONQUEUE_LOG_FORMAT` says `text` or `json`. */
export const logsAreReadable = (): boolean => {
  const format = process.env["CRONQUEUE_LOG_FORMAT"]?.toLowerCase()
  return format === "text" || (format !== "json" && process.stderr.isTTY)
}

/** Writes logs to standard error: one readable line each, or one JSON object each. */
export const logsLayer = () =>
  Logger.layer([
    Logger.map(logsAreReadable() ? readable(process.stderr.isTTY && process.stderr.hasColors()) : json, (line) => {
      process.stderr.write(`${line}\n`)
    }),
    Logger.tracerLogger,
  ])
