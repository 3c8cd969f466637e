import { Clock, Effect, Layer, Redacted, Stream } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import type { Attachment } from "../mail/attachments.ts"
import { MailboxMissing, MailLoginRefused, MessageRefused } from "../mail/errors.ts"
import { type Envelope, Imap, type Mailbox } from "../mail/imap.ts"
import { type MailLogin, serverOf } from "../mail/login.ts"
import { type Provider, Providers, providers } from "../mail/providers.ts"
import { type OutgoingMessage, Smtp } from "../mail/smtp.ts"
import { serveOnLoopback } from "../shared/loopback.ts"

export interface SimulatedMessage {
  readonly from: string
  readonly subject: string
  readonly attachments: ReadonlyArray<Attachment>
}

/** Every account's password, and the one access token. */
export const simulatedSecret = "demo-password"

/** A provider whose sign-in page agrees at once. */
const consentServer = Effect.gen(function* () {
  const { pathname, searchParams } = new URL((yield* HttpServerRequest.HttpServerRequest).url, "http://localhost")
  if (pathname === "/token") return HttpServerResponse.jsonUnsafe({ access_token: simulatedSecret, refresh_token: "r" })
  const back = searchParams.get("redirect_uri")
  if (back === null) return HttpServerResponse.empty({ status: 404 })
  const answer = new URLSearchParams({ code: "agreed", state: searchParams.get("state") ?? "" })
  return HttpServerResponse.redirect(`${back}?${answer.toString()}`)
})

const logIn = (login: MailLogin) =>
  login.auth === undefined || Redacted.value(login.auth.secret) === simulatedSecret
    ? Effect.void
    : Effect.fail(new MailLoginRefused({ server: serverOf(login), user: login.auth.user, reason: "wrong password" }))

/**
 * Mail in memory, and Gmail's and Microsoft's sign-in on loopback. With its `layer` no account reaches a real server,
 * whatever host it names. Each user has one folder, INBOX, and mail to `nobody@…` is refused.
 */
export const startMailSimulator = Effect.gen(function* () {
  const origin = yield* serveOnLoopback(consentServer)
  const inboxes = new Map<string, ReadonlyArray<Envelope & SimulatedMessage & { readonly at: number }>>()
  const sent: Array<OutgoingMessage> = []

  const inboxOf = (user: string): Mailbox => ({
    uidValidity: "1",
    after: (last, since) =>
      Stream.fromIterable((inboxes.get(user) ?? []).filter(({ uid, at }) => uid > last && at >= since.getTime())),
    attachments: ({ uid }) => Effect.succeed(inboxes.get(user)?.[uid - 1]?.attachments ?? []),
  })
  const imap = Imap.of({
    open: Effect.fnUntraced(function* (login, mailbox) {
      yield* logIn(login)
      if (mailbox !== "INBOX") return yield* new MailboxMissing({ server: serverOf(login), mailbox })
      return inboxOf(login.auth?.user ?? "")
    }),
  })
  const smtp = Smtp.of({
    open: (login) =>
      Effect.succeed({
        verify: logIn(login),
        send: Effect.fnUntraced(function* (message) {
          yield* logIn(login)
          if (message.to.some((address) => address.startsWith("nobody@"))) {
            return yield* new MessageRefused({ reason: "550 No such user", permanent: true })
          }
          sent.push(message)
          return { rejected: [] }
        }),
      }),
  })
  const onLoopback = (provider: Provider): Provider => ({
    ...provider,
    tokenUrl: () => `${origin}/token`,
    consentUrl: () => `${origin}/authorize`,
  })

  return {
    origin,
    sent,
    deliver: (user: string, message: SimulatedMessage) =>
      Effect.map(Clock.currentTimeMillis, (at) => {
        const earlier = inboxes.get(user) ?? []
        inboxes.set(user, [...earlier, { ...message, at, uid: earlier.length + 1, bytes: 0, messageId: undefined }])
      }),
    layer: Layer.mergeAll(
      Layer.succeed(Imap, imap),
      Layer.succeed(Smtp, smtp),
      Layer.succeed(Providers, { gmail: onLoopback(providers.gmail), microsoft: onLoopback(providers.microsoft) }),
    ),
  }
})

export type MailSimulator = Effect.Success<typeof startMailSimulator>
