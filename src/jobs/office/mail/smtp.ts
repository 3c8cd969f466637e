import { Context, Effect, Layer, Redacted, type Scope } from "effect"
import { MailLoginRefused, MailServerDown, MessageRefused } from "./errors.ts"
import { type MailLogin, quoteServer, serverOf } from "./login.ts"

export interface OutgoingMessage {
  /** The same on every attempt, so that a receiver can drop a repeat. */
  readonly messageId: string
  readonly from: string
  readonly to: ReadonlyArray<string>
  readonly subject: string
  readonly text?: string | undefined
  readonly html?: string | undefined
  readonly replyTo?: string | undefined
}

/** A connection that opens at its first use. */
export interface SmtpSession {
  /** Connects and logs in, sending nothing. */
  readonly verify: Effect.Effect<void, MailServerDown | MailLoginRefused>
  /** Succeeds when at least one recipient was accepted, and names the others. */
  readonly send: (
    message: OutgoingMessage,
  ) => Effect.Effect<{ readonly rejected: ReadonlyArray<string> }, MailServerDown | MailLoginRefused | MessageRefused>
}

interface SmtpError extends Error {
  readonly code?: string
  readonly command?: string
  readonly responseCode?: number
}

const asSmtpError = (cause: unknown): SmtpError => (cause instanceof Error ? cause : new Error(String(cause)))

const makeTransport = async ({ host, port, security, auth }: MailLogin) => {
  const { createTransport } = await import("nodemailer")
  return createTransport({
    pool: true,
    maxConnections: 1,
    // The outbox decides about another attempt, not the pool.
    maxRequeues: 0,
    host,
    port,
    secure: security === "tls",
    requireTLS: security === "starttls",
    ignoreTLS: security === "none",
    auth:
      auth &&
      (auth.method === "oauth"
        ? { type: "OAuth2", user: auth.user, accessToken: Redacted.value(auth.secret) }
        : { user: auth.user, pass: Redacted.value(auth.secret) }),
    connectionTimeout: 30_000,
    socketTimeout: 60_000,
    disableFileAccess: true,
    disableUrlAccess: true,
  })
}

const open = Effect.fn("Smtp.open")(function* (login: MailLogin) {
  const server = serverOf(login)
  const transport = yield* Effect.acquireRelease(
    Effect.promise(() => makeTransport(login)),
    (opened) => Effect.sync(() => opened.close()),
  )

  const serverError = ({ code, responseCode = 500, message }: SmtpError) => {
    const reason = quoteServer(login, message)
    return (code === "EAUTH" && responseCode >= 500) || responseCode === 530
      ? new MailLoginRefused({ server, user: login.auth?.user ?? "an anonymous sender", reason })
      : new MailServerDown({ server, reason })
  }

  const sendError = (error: SmtpError) => {
    const { code, command, responseCode = 500 } = error
    // A refused sender or a closing server would fail every message alike, so neither is this message's fault.
    const aboutServer = command === "MAIL FROM" && responseCode !== 552
    const aboutMessage = code === "EENVELOPE" || code === "EMESSAGE"
    return aboutMessage && !aboutServer && responseCode !== 421 && responseCode !== 530
      ? new MessageRefused({ reason: quoteServer(login, error.message), permanent: responseCode >= 500 })
      : serverError(error)
  }

  return {
    verify: Effect.asVoid(
      Effect.tryPromise({ try: () => transport.verify(), catch: (cause) => serverError(asSmtpError(cause)) }),
    ),
    send: (message) =>
      Effect.tryPromise({
        try: () =>
          transport.sendMail({ ...message, to: [...message.to], headers: { "Auto-Submitted": "auto-generated" } }),
        catch: (cause) => sendError(asSmtpError(cause)),
      }).pipe(Effect.map(({ rejected }) => ({ rejected }))),
  } satisfies SmtpSession
})

/** Sends mail by SMTP. The messages of one scope share a connection. */
export class Smtp extends Context.Service<
  Smtp,
  { readonly open: (login: MailLogin) => Effect.Effect<SmtpSession, never, Scope.Scope> }
>()("cronqueue/office/Smtp") {
  static readonly layer = Layer.succeed(Smtp, { open })
}
