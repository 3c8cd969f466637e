import { Effect, Redacted } from "effect"
import type { ImapFlow, ImapFlowError } from "imapflow"
import { MailboxMissing, MailLoginRefused, MailServerDown, MessageUnreadable } from "./errors.ts"
import { type MailLogin, quoteServer, serverOf } from "./login.ts"

export const maxMessageBytes = 50 * 1024 ** 2

/** The codes with which a server says that it is busy, whichever message was asked for. */
const busyCodes = new Set(["UNAVAILABLE", "INUSE", "LIMIT", "THROTTLED", "OVERQUOTA", "ETHROTTLE"])

const asImapError = (cause: unknown): ImapFlowError => (cause instanceof Error ? cause : new Error(String(cause)))

const makeClient = async ({ host, port, security, auth }: MailLogin): Promise<ImapFlow> => {
  const { ImapFlow } = await import("imapflow")
  const client = new ImapFlow({
    host,
    port,
    secure: security === "tls",
    doSTARTTLS: security === "starttls",
    auth: auth && { user: auth.user, [auth.method === "oauth" ? "accessToken" : "pass"]: Redacted.value(auth.secret) },
    logger: false,
    disableAutoIdle: true,
    connectionTimeout: 30_000,
    socketTimeout: 120_000,
    maxLiteralSize: 2 * maxMessageBytes,
  })
  // The pending command rejects with the same error. Without a listener the event would end the process.
  client.on("error", () => {})
  return client
}

type Command<A> = (client: ImapFlow) => Promise<A>

/** Opens a folder read-only until the scope closes. Some servers hang up over a damaged message, so it can reconnect. */
export const connect = Effect.fnUntraced(function* (login: MailLogin, path: string) {
  const server = serverOf(login)
  const wordsOf = (error: ImapFlowError) => quoteServer(login, error.responseText ?? error.message)
  const down = (error: ImapFlowError) => new MailServerDown({ server, reason: wordsOf(error) })

  let client: ImapFlow | undefined
  yield* Effect.addFinalizer(() => Effect.sync(() => client?.close()))
  const logIn = Effect.gen(function* () {
    client?.close()
    const fresh = (client = yield* Effect.promise(() => makeClient(login)))
    const folder = yield* Effect.tryPromise({
      try: () => fresh.connect().then(() => fresh.mailboxOpen(path, { readOnly: true })),
      catch: asImapError,
    })
    return { client: fresh, uidValidity: folder.uidValidity, exists: folder.exists }
  })

  const { uidValidity, exists } = yield* Effect.mapError(logIn, (error) => {
    if (error.mailboxMissing) return new MailboxMissing({ server, mailbox: path })
    // A server whose password database is down answers the login with UNAVAILABLE.
    return error.authenticationFailed && error.serverResponseCode !== "UNAVAILABLE"
      ? new MailLoginRefused({ server, user: login.auth?.user ?? "", reason: wordsOf(error) })
      : down(error)
  })

  const reconnect = Effect.gen(function* () {
    const again = yield* Effect.mapError(logIn, down)
    return again.uidValidity === uidValidity ? again.client : yield* down(new Error("the folder was renumbered"))
  })

  /** Fails only where the server cannot be reached. What the command itself met is in the result. */
  const attempt = Effect.fnUntraced(function* <A>(command: Command<A>) {
    const connected = client?.usable ? client : yield* reconnect
    return yield* Effect.result(Effect.tryPromise({ try: () => command(connected), catch: asImapError }))
  })

  const run = <A>(command: Command<A>) =>
    Effect.flatMap(attempt(command), (result) => Effect.mapError(Effect.fromResult(result), down))

  /** Asks for a few spread over the folder, since damaged messages tend to lie together. */
  const givesOtherMessages = Effect.fnUntraced(function* (uid: number) {
    for (const position of new Set([1, Math.ceil(exists / 2), exists])) {
      const other = yield* attempt((imap) => imap.fetchOne(String(position), { source: { maxLength: 1024 } }))
      if (other._tag === "Success" && other.success && other.success.source && other.success.uid !== uid) return true
    }
    return false
  })

  /**
   * Runs a command that reads one message. A server that is in trouble and one that has a damaged message answer alike,
   * so the message is blamed only if it fails again on a new connection while the server gives out another.
   */
  const readMessage = Effect.fnUntraced(function* <A>(uid: number, command: Command<A>) {
    const first = yield* attempt(command)
    if (first._tag === "Success") return first.success
    yield* reconnect
    const second = yield* attempt(command)
    if (second._tag === "Success") return second.success
    const error = second.failure
    const isBusy = busyCodes.has(error.serverResponseCode ?? error.code ?? "")
    if (isBusy || !(yield* givesOtherMessages(uid))) return yield* down(error)
    return yield* new MessageUnreadable({ reason: `the server refuses it: ${wordsOf(error)}` })
  })

  return { uidValidity: String(uidValidity), isEmpty: exists === 0, run, readMessage }
})
