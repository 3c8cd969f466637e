import { Context, Effect, Layer, Redacted, type Scope, Stream } from "effect"
import type { FetchMessageObject, ImapFlow, ImapFlowError } from "imapflow"
import { MailboxMissing, MailLoginRefused, MailServerDown, MessageUnreadable } from "./errors.ts"
import { type MailLogin, quoteServer, serverOf } from "./login.ts"

/** What a mail task's filters look at. It is known without downloading the message. */
export interface Envelope {
  readonly uid: number
  readonly bytes: number
  readonly messageId: string | undefined
  /** As `Name <address>`, or the address alone. */
  readonly from: string
  readonly subject: string
}

export interface Attachment {
  readonly name: string
  readonly content: Uint8Array
}

/** One folder, opened read-only: nothing is marked as seen, moved or deleted. */
export interface Mailbox {
  /** UIDs mean something only while this stays the same. */
  readonly uidValidity: string
  /** The messages above a UID that arrived at or after a time, oldest first. */
  readonly after: (uid: number, since: Date) => Stream.Stream<Envelope, MailServerDown>
  readonly attachments: (
    message: Envelope,
  ) => Effect.Effect<ReadonlyArray<Attachment>, MailServerDown | MessageUnreadable>
}

const maxMessageBytes = 50 * 1024 ** 2
const envelopesPerFetch = 200
const maxForwards = 3

const asImapError = (cause: unknown): ImapFlowError => (cause instanceof Error ? cause : new Error(String(cause)))

const toEnvelope = ({ uid, size, envelope }: FetchMessageObject): Envelope => {
  const { name, address = "" } = envelope?.from?.[0] ?? {}
  return {
    uid,
    bytes: size ?? 0,
    messageId: envelope?.messageId,
    from: name ? `${name} <${address}>` : address,
    subject: envelope?.subject ?? "",
  }
}

/** A message that is attached to another, as by "forward as attachment", gives its own attachments too. */
const attachmentsIn = async (source: Uint8Array, depth: number): Promise<ReadonlyArray<Attachment>> => {
  const { default: PostalMime } = await import("postal-mime")
  const found: Array<Attachment> = []
  for (const { filename, mimeType, related, content } of (await PostalMime.parse(source)).attachments) {
    if (related && mimeType.startsWith("image/")) continue // a logo in the body's HTML
    const bytes = typeof content === "string" ? Buffer.from(content) : new Uint8Array(content)
    found.push({ name: filename ?? (mimeType === "application/pdf" ? "attachment.pdf" : "attachment"), content: bytes })
    if (mimeType === "message/rfc822" && depth < maxForwards) found.push(...(await attachmentsIn(bytes, depth + 1)))
  }
  return found
}

const parseAttachments = (source: Uint8Array) =>
  Effect.tryPromise({
    try: () => attachmentsIn(source, 0),
    catch: (cause) => new MessageUnreadable({ reason: asImapError(cause).message }),
  })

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

const open = Effect.fn("Imap.open")(function* (login: MailLogin, path: string) {
  const server = serverOf(login)
  const wordsOf = (error: ImapFlowError) => quoteServer(login, error.responseText ?? error.message)
  const down = (cause: unknown) => new MailServerDown({ server, reason: wordsOf(asImapError(cause)) })

  const client = yield* Effect.acquireRelease(
    Effect.promise(() => makeClient(login)),
    (opened) => Effect.sync(() => opened.close()),
  )
  const { uidValidity, exists } = yield* Effect.tryPromise({
    try: () => client.connect().then(() => client.mailboxOpen(path, { readOnly: true })),
    catch: (cause) => {
      const error = asImapError(cause)
      if (error.mailboxMissing) return new MailboxMissing({ server, mailbox: path })
      // A server whose password database is down answers the login with UNAVAILABLE.
      return error.authenticationFailed && error.serverResponseCode !== "UNAVAILABLE"
        ? new MailLoginRefused({ server, user: login.auth?.user ?? "", reason: wordsOf(error) })
        : down(error)
    },
  })

  const uidsAfter = (uid: number, since: Date) =>
    Effect.tryPromise({
      try: async () => {
        // A server compares whole days in its own zone, so ask for one more and sift by time afterwards.
        const query = { uid: `${uid + 1}:*`, since: new Date(since.getTime() - 86_400_000) }
        const found = exists === 0 ? [] : await client.search(query, { uid: true })
        if (!found) throw new Error("the search failed")
        // "N:*" holds the last message even when its UID is below N.
        return found.filter((candidate) => candidate > uid).toSorted((a, b) => a - b)
      },
      catch: down,
    })

  const envelopes = (uids: ReadonlyArray<number>, since: Date) =>
    Effect.tryPromise({
      try: () => client.fetchAll([...uids], { envelope: true, size: true, internalDate: true }, { uid: true }),
      catch: down,
    }).pipe(
      Effect.map((messages) =>
        messages
          .filter(({ internalDate = since }) => new Date(internalDate) >= since)
          .map(toEnvelope)
          .toSorted((a, b) => a.uid - b.uid),
      ),
    )

  return {
    uidValidity: String(uidValidity),
    after: (uid, since) =>
      Stream.fromIterableEffect(uidsAfter(uid, since)).pipe(
        Stream.grouped(envelopesPerFetch),
        Stream.flatMap((uids) => Stream.fromIterableEffect(envelopes(uids, since))),
      ),
    attachments: Effect.fnUntraced(function* ({ uid, bytes }) {
      if (bytes > maxMessageBytes) {
        return yield* new MessageUnreadable({ reason: `it is ${bytes} bytes and the limit is ${maxMessageBytes}` })
      }
      const message = yield* Effect.tryPromise({
        try: () => client.fetchOne(uid, { source: true }, { uid: true }),
        catch: down,
      })
      if (message && message.source) return yield* parseAttachments(message.source)
      // An empty answer means that the message was just deleted, unless the connection went with it.
      return client.usable ? [] : yield* down("the connection closed")
    }),
  } satisfies Mailbox
})

/** Reads mail by IMAP. The connection lasts as long as the scope. */
export class Imap extends Context.Service<
  Imap,
  {
    readonly open: (
      login: MailLogin,
      mailbox: string,
    ) => Effect.Effect<Mailbox, MailServerDown | MailLoginRefused | MailboxMissing, Scope.Scope>
  }
>()("cronqueue/office/Imap") {
  static readonly layer = Layer.succeed(Imap, { open })
}
