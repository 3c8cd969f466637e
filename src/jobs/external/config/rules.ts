import { Result } from "effect"
import { nearest, readDate } from "../../../cli.ts"
import { messageOf, Timing } from "../../../index.ts"
import { alertChannel } from "./alert-channel.ts"
import type { Fault } from "./fault.ts"
import type { AlertConfig, CalendarConfig, ConfigFile, HandlerConfig, SourceConfig, TargetConfig } from "./schema.ts"
import { signingKey } from "./signing-key.ts"

type Path = Fault["path"]

const companions = { command: ["cwd", "env"], url: ["secret", "headers"] } as const

function* addressFaults({ url, secret, headers = {} }: TargetConfig, path: Path): Iterable<Fault> {
  if (url !== undefined && !/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    yield { path: [...path, "url"], message: "Expected an address that starts with http:// or https://" }
  }
  if (secret !== undefined && signingKey(secret).length === 0) {
    const message =
      "A receiver could not verify with it. Expected whsec_ and then base64, padded with = to a multiple of 4 characters. " +
      "Make one with: echo whsec_$(openssl rand -base64 32)"
    yield { path: [...path, "secret"], message }
  }
  for (const [name, value] of Object.entries(headers)) {
    if (/^[\w!#$%&'*+.^`|~-]+$/.test(name) && /^[\t\x20-\x7e]*$/.test(value)) continue
    yield { path: [...path, "headers", name], message: "A header needs a plain name and one line of ASCII text" }
  }
}

function* targetFaults(
  target: TargetConfig & Pick<SourceConfig, "sql">,
  path: Path,
  kinds: ReadonlyArray<"sql" | "command" | "url"> = ["command", "url"],
): Iterable<Fault> {
  const given = kinds.filter((kind) => target[kind] !== undefined)
  if (given.length === 0) return yield { path, message: `It needs one of: ${kinds.join(", ")}` }
  if (given.length > 1) return yield { path, message: `It has ${given.join(" and ")}. Keep only one` }
  for (const kind of ["command", "url"] as const) {
    for (const key of companions[kind]) {
      if (key in target && !(kind in target)) yield { path: [...path, key], message: `It goes only with ${kind}` }
    }
  }
  if (target.command?.[0].trim() === "") yield { path: [...path, "command"], message: "The program's name is empty" }
  yield* addressFaults(target, path)
}

function* handlerFaults(handler: HandlerConfig, path: Path): Iterable<Fault> {
  yield* targetFaults(handler, path)
  const { concurrency, rate, limitKey, dependency, url } = handler
  const countsByKey = (typeof concurrency === "object" && concurrency.perKey !== undefined) || rate?.by === "key"
  if (countsByKey && limitKey === undefined) {
    yield { path, message: "A limit per key needs limitKey: the payload field to count by" }
  }
  if (typeof dependency === "object" && dependency.name === undefined && url === undefined) {
    yield { path: [...path, "dependency"], message: "It needs a name" }
  }
}

function* timingFaults(timing: Parameters<typeof Timing.parse>[0], path: Path): Iterable<Fault> {
  const parsed = Timing.parse(timing)
  if (Result.isSuccess(parsed)) return
  const { field, message } = parsed.failure
  const key = [field, "cron", "every"].find((candidate) => candidate in timing)
  yield { path: key === undefined ? path : [...path, key], message }
}

function* expectationFaults({ expectWithin }: Pick<SourceConfig, "expectWithin">, path: Path): Iterable<Fault> {
  if (expectWithin === undefined || Result.isSuccess(Timing.parse({ every: expectWithin }))) return
  yield {
    path: [...path, "expectWithin"],
    message: 'Expected a duration of up to a year with its unit, such as "26 hours"',
  }
}

function* alertFaults(alert: AlertConfig, path: Path): Iterable<Fault> {
  if ((alert.url === undefined) === (alert.smtp === undefined))
    return yield { path, message: "It needs either url or smtp" }
  const strays = alert.url === undefined ? ["format"] : ["from", "to"]
  for (const key of strays.filter((stray) => stray in alert)) {
    yield { path: [...path, key], message: `It goes only with ${alert.url === undefined ? "url" : "smtp"}` }
  }
  const made = Result.try(() => alertChannel("checked", alert))
  if (Result.isFailure(made)) yield { path, message: messageOf(made.failure) }
}

function* calendarFaults(calendar: CalendarConfig, path: Path): Iterable<Fault> {
  const { daysOff = [], workingDays = [], weekend } = calendar
  const given = (["ics", "sql", "command", "url"] as const).filter((kind) => calendar[kind] !== undefined)
  if (given.length > 1) yield { path, message: `It has ${given.join(" and ")}. Keep only one` }
  else if (given[0] === "command" || given[0] === "url") yield* targetFaults(calendar, path)
  else if ([...companions.command, ...companions.url].some((key) => key in calendar)) {
    yield { path, message: "cwd and env go only with command, and secret and headers only with url" }
  }
  if (new Set(weekend).size === 7) yield { path: [...path, "weekend"], message: "It must leave a working day" }
  const off = new Set(daysOff.map(readDate))
  for (const [key, dates] of Object.entries({ daysOff, workingDays })) {
    for (const [index, date] of dates.entries()) {
      if (readDate(date) === undefined) {
        yield {
          path: [...path, key, index],
          message: "Expected a date that exists, with the year first, as in 2027-03-15",
        }
      } else if (key === "workingDays" && off.has(readDate(date))) {
        yield { path: [...path, key, index], message: "It is in daysOff too. Keep only one" }
      }
    }
  }
}

const folded = (name: string) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]/gu, "")

/** An app or another instance may handle any type, so only another spelling of one of this file's handlers is a fault. */
function* typeFaults(type: string | undefined, path: Path, { handlers = {} }: ConfigFile): Iterable<Fault> {
  if (type === undefined || Object.hasOwn(handlers, type)) return
  const meant = Object.keys(handlers).find((name) => folded(name) === folded(type))
  if (meant !== undefined) yield { path, message: `No handler has this name. Did you mean "${meant}"?` }
}

/** The faults that a schema cannot see: keys that exclude or need each other, addresses, and timings. */
export function* ruleFaults(config: ConfigFile): Iterable<Fault> {
  for (const section of ["handlers", "schedules", "sources", "calendars", "on", "alerts"] as const) {
    for (const name of Object.keys(config[section] ?? {})) {
      if (name.trim() === "" || name.length > 200) {
        yield { path: [section, name], message: "A name must be 1 to 200 characters" }
      }
    }
  }
  for (const [name, handler] of Object.entries(config.handlers ?? {})) {
    yield* handlerFaults(handler, ["handlers", name])
    yield* typeFaults(handler.onFailure, ["handlers", name, "onFailure"], config)
  }
  for (const [name, schedule] of Object.entries(config.schedules ?? {})) {
    yield* timingFaults(schedule, ["schedules", name])
    yield* expectationFaults(schedule, ["schedules", name])
    yield* typeFaults(schedule.type, ["schedules", name, "type"], config)
    if (schedule.tenant !== undefined && schedule.group !== undefined) {
      yield { path: ["schedules", name], message: "It has tenant and group. Keep only one" }
    }
  }
  for (const [name, source] of Object.entries(config.sources ?? {})) {
    if (name === "config") yield { path: ["sources", name], message: "That name is taken by the schedules section" }
    yield* targetFaults(source, ["sources", name], ["sql", "command", "url"])
    // The rows bring their own timings, and may name their own calendars.
    yield* timingFaults({ calendar: "of each row", ...source, cron: "@daily" }, ["sources", name])
    yield* expectationFaults(source, ["sources", name])
    yield* typeFaults(source.type, ["sources", name, "type"], config)
  }
  for (const [name, calendar] of Object.entries(config.calendars ?? {})) {
    yield* calendarFaults(calendar, ["calendars", name])
  }
  for (const [event, type] of Object.entries(config.on ?? {})) {
    yield* typeFaults(type, ["on", event], config)
    // An app may emit events of its own, so only a near miss is a fault.
    const meant = nearest(event, ["invoice.stored", "notification.created"]) ?? event
    if (meant !== event) yield { path: ["on", event], message: `Unknown event. Did you mean "${meant}"?` }
  }
  for (const [name, alert] of Object.entries(config.alerts ?? {})) yield* alertFaults(alert, ["alerts", name])
  if (config.maintenance !== undefined) yield* targetFaults(config.maintenance, ["maintenance"])
}
