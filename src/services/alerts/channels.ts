import { Effect, Layer, Predicate, Redacted } from "effect"
import { InvalidSetting } from "../../domain/errors.ts"
import { messageOf } from "../../domain/failure.ts"
import { firstInvalid } from "../../domain/setting-checks.ts"
import { nameProblem, notifyProblem } from "../../domain/job-request.ts"
import { fingerprint } from "../../domain/schedules/entry.ts"
import { Registry } from "../registry.ts"
import { type Alert, AlertChannelKind, type AlertOptions } from "./alert.ts"
import { bodyOf, formatFor, type WebhookFormat } from "./webhook-formats.ts"

/** How alerts go to a webhook. */
export interface WebhookAlertOptions extends AlertOptions {
  /** What status and logs call the channel. Default: its host. */
  readonly name?: string | undefined
  /** Default: `slack` or `teams` where the address is theirs, and otherwise `json`. */
  readonly format?: WebhookFormat | undefined
}

/** How alerts go by mail. */
export interface MailAlertOptions extends AlertOptions {
  /** What status and logs call the channel. Default: its host. */
  readonly name?: string | undefined
  /** The server, as `smtp://user:password@host:587` or `smtps://user:password@host`. */
  readonly smtp: string | Redacted.Redacted
  readonly from: string
  readonly to: string | ReadonlyArray<string>
}

/** Sends alerts by a function of your own. It is tried again until it succeeds, so it may see an alert twice. */
export const channel = <E, R>(
  name: string,
  send: (alert: Alert) => Effect.Effect<unknown, E, R>,
  options: AlertOptions = {},
): Layer.Layer<never, never, Registry | R> => {
  const invalid = firstInvalid({ name: nameProblem(name) }, "an alert channel")
  if (invalid !== undefined) throw invalid
  return Layer.effectDiscard(
    Effect.gen(function* () {
      const context = yield* Effect.context<R>()
      const registry = yield* Registry
      const bound = (alert: Alert) =>
        Effect.provideContext(
          Effect.suspend(() => send(alert)),
          context,
        )
      yield* registry.add(AlertChannelKind, name, { label: options.label, send: bound })
    }),
  )
}

/** These addresses hold a secret, so no error repeats one. */
const parseAddress = (given: string | Redacted.Redacted, setting: string, schemes: readonly [string, string]) => {
  const address = URL.parse(Predicate.isString(given) ? given : Redacted.value(given))
  if (address !== null && address.hostname !== "" && schemes.includes(address.protocol.slice(0, -1))) return address
  throw new InvalidSetting({
    setting,
    problem: `must be an address that starts with ${schemes[0]}:// or ${schemes[1]}://.`,
  })
}

/** Says where it goes and gives no secret away. The hash tells two channels on one host apart. */
const channelName = (kind: string, { hostname }: URL, identity: string) =>
  `${kind} ${hostname.slice(-100)} #${fingerprint(identity).slice(0, 6)}`

const post = Effect.fnUntraced(function* (address: URL, body: unknown) {
  const status = yield* Effect.tryPromise({
    try: async (signal) => {
      const headers = { "content-type": "application/json" }
      const reply = await fetch(address, {
        method: "POST",
        headers,
        body: JSON.stringify(body),
        redirect: "manual",
        signal,
      })
      await reply.body?.cancel()
      return reply.status
    },
    catch: (error) =>
      `It could not be reached: ${messageOf(Predicate.hasProperty(error, "cause") ? error.cause : error)}`,
  })
  if (status >= 300) yield* Effect.fail(`It answered with status ${status}.`)
})

/** Posts problems and their recovery to an incoming webhook of Slack or Teams, or to any address that takes JSON. */
export const webhook = (
  url: string | Redacted.Redacted,
  options: WebhookAlertOptions = {},
): Layer.Layer<never, never, Registry> => {
  const setting = "The webhook for alerts"
  const address = parseAddress(url, setting, ["https", "http"])
  if (address.username !== "" || address.password !== "") {
    throw new InvalidSetting({
      setting,
      problem: "must have no user name or password. Put a token in its path or query.",
    })
  }
  const format = options.format ?? formatFor(address)
  return channel(
    options.name ?? channelName("webhook", address, address.href),
    (alert) => post(address, bodyOf[format](alert)),
    options,
  )
}

const loopback = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/

const sendMail = async (server: URL, from: string, to: ReadonlyArray<string>, { title, lines }: Alert) => {
  // Loaded only now, so that importing the package loads no mail code.
  const { createTransport } = await import("nodemailer")
  const transport = createTransport({
    url: server.href,
    // A password never crosses the network in plain text.
    requireTLS: server.password !== "" && !loopback.test(server.hostname),
    connectionTimeout: 10_000,
    socketTimeout: 15_000,
  })
  const headers = { "Auto-Submitted": "auto-generated" }
  await transport.sendMail({ from, to: [...to], subject: title, text: lines.join("\n\n"), headers })
}

/** Mails problems and their recovery. It talks to the server itself, so it works when the queue and the outbox do not. */
export const mail = (options: MailAlertOptions): Layer.Layer<never, never, Registry> => {
  const server = parseAddress(options.smtp, "The SMTP server for alerts", ["smtp", "smtps"])
  const to = [options.to].flat()
  if (
    to.length === 0 ||
    [options.from.replace(/^[^<>\r\n]*<(.*)>$/, "$1"), ...to].some((one) => notifyProblem(one) !== undefined)
  ) {
    throw new InvalidSetting({
      setting: "Mail for alerts",
      problem: "needs an e-mail address in from, and one or more in to.",
    })
  }
  // A server may quote what it was sent.
  const secrets =
    server.password === "" ? [] : [server.password, new URLSearchParams(`p=${server.password}`).get("p") ?? ""]
  const safely = (error: unknown) => secrets.reduce((text, secret) => text.replaceAll(secret, "***"), messageOf(error))
  return channel(
    options.name ?? channelName("mail", server, to.join()),
    (alert) => Effect.tryPromise({ try: () => sendMail(server, options.from, to, alert), catch: safely }),
    options,
  )
}
