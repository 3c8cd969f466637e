import { DateTime, Effect, Option } from "effect"
import { isIPv6 } from "node:net"
import { resolve } from "node:path"
import { expectedDuration, parseDuration } from "../../../domain/duration.ts"
import type { EngineOptions } from "../../../services/settings.ts"
import { CommandFailed } from "../kit/errors.ts"
import { announcedUrl } from "./holder.ts"

/** An environment variable, where an empty one counts as unset. */
const setting = <A>(name: string, expected: string, parse: (text: string) => Option.Option<A>) =>
  Effect.suspend((): Effect.Effect<A | undefined, CommandFailed> => {
    const text = process.env[name]?.trim()
    if (!text) return Effect.undefined
    return Option.match(parse(text), {
      onSome: Effect.succeed,
      onNone: () => Effect.fail(new CommandFailed({ message: `${name} must be ${expected}, not "${text}".` })),
    })
  })

export const numberSetting = (name: string, min: number, max: number) =>
  setting(name, `a whole number from ${min} to ${max}`, (text) =>
    Option.liftPredicate(Number(text), (value) => Number.isInteger(value) && value >= min && value <= max),
  )

const parseToggle = (text: string) =>
  /^(true|yes|on|1)$/i.test(text)
    ? Option.some(true)
    : /^(false|no|off|0)$/i.test(text)
      ? Option.some(false)
      : Option.none()

export const engineOptions: Effect.Effect<EngineOptions, CommandFailed> = Effect.all({
  concurrency: numberSetting("CRONQUEUE_CONCURRENCY", 1, 10_000),
  zone: setting("CRONQUEUE_ZONE", "an IANA zone such as Europe/Budapest", (text) =>
    Option.map(DateTime.zoneMakeNamed(text), ({ id }) => id),
  ),
  migrate: setting("CRONQUEUE_MIGRATE", "true or false", parseToggle),
  shutdownGrace: setting("CRONQUEUE_SHUTDOWN_GRACE", expectedDuration, parseDuration),
  retention: setting("CRONQUEUE_RETENTION", expectedDuration, parseDuration),
})

/** The embedded database's folder, or nothing where PostgreSQL is configured. */
export const embeddedFolder = (): string | undefined =>
  process.env["DATABASE_URL"] ? undefined : resolve(process.env["CRONQUEUE_DATA_DIR"] || ".cronqueue")

/** Where this machine reaches `serve`. One that listens on every address is reached on loopback. */
export const serverUrl = Effect.fnUntraced(function* (
  given: { readonly host?: string | undefined; readonly port?: number | undefined } = {},
) {
  const host = given.host ?? (process.env["CRONQUEUE_HOST"] || "127.0.0.1")
  const port = given.port ?? ((yield* numberSetting("CRONQUEUE_PORT", 0, 65_535)) || 4280)
  const reachable = host === "0.0.0.0" ? "127.0.0.1" : host === "::" ? "::1" : host
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`
})

/** Where people reach the dashboard, with a closing slash. */
export const publicUrl = Effect.gen(function* () {
  const folder = embeddedFolder()
  const served = folder === undefined ? undefined : yield* announcedUrl(folder)
  const url = process.env["CRONQUEUE_PUBLIC_URL"]?.trim() || (served ?? (yield* serverUrl()))
  if (/^https?:\/\/[^\s?#]+$/i.test(url)) return url.replace(/\/*$/, "/")
  return yield* new CommandFailed({
    message: `CRONQUEUE_PUBLIC_URL is "${url}". Give the dashboard's address, such as https://queue.example.com.`,
  })
})
