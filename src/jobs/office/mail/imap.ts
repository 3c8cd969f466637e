import { Context, Effect, Layer, type Scope, Stream } from "effect"
import type { FetchMessageObject, FetchQueryObject, ImapFlow } from "imapflow"
import { type Attachment, parseAttachments } from "./attachments.ts"
import { type MailboxMissing, type MailLoginRefused, type MailServerDown, MessageUnreadable } from "./errors.ts"
import { connect, maxMessageBytes } from "./imap-connection.ts"
import type { MailLogin } from "./login.ts"

/** What a mail task's filters look at. It is known without downloading the message. */
export interface Envelope {
  readonly uid: number
  readonly bytes: number
  readonly messageId: string | undefined
  /** As `Name <address>`, or the address alone. */
  readonly from: string
  readonly subject: string
  /** Why the server gives nothing of this message, not even its sender and subject. */
  readonly refusal?: MessageUnreadable | undefined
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

const envelopesPerFetch = 200
const envelopeParts = { envelope: true, size: true, internalDate: true }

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

const search = async (client: ImapFlow, query: { readonly uid: string; readonly since?: Date }) => {
  const found = await client.search(query, { uid: true })
  if (!found) throw new Error("the search failed")
  return found
}

/** Gives nothing for a message that has just been deleted. A server answers in the same way for one that it withholds. */
const fetchOne = async (client: ImapFlow, uid: number, parts: FetchQueryObject) => {
  const message = await client.fetchOne(uid, parts, { uid: true })
  if (message && (parts.source ? message.source : message.envelope)) return message
  if ((await search(client, { uid: String(uid) })).includes(uid)) throw new Error("its answer was empty")
  return undefined
}

const open = Effect.fn("Imap.open")(function* (login: MailLogin, path: string) {
  const { uidValidity, isEmpty, run, readMessage } = yield* connect(login, path)

  const uidsAfter = (uid: number, since: Date) =>
    run(async (client) => {
      // A server compares whole days in its own zone, so ask for one more and sift by time afterwards.
      const query = { uid: `${uid + 1}:*`, since: new Date(since.getTime() - 86_400_000) }
      const found = isEmpty ? [] : await search(client, query)
      // "N:*" holds the last message even when its UID is below N.
      return found.filter((candidate) => candidate > uid).toSorted((a, b) => a - b)
    })

  const envelopes = Effect.fnUntraced(function* (uids: ReadonlyArray<number>, since: Date) {
    const ifRecent = (message: FetchMessageObject | undefined) =>
      message && new Date(message.internalDate ?? since) >= since ? [toEnvelope(message)] : []
    const fetchAlone = (uid: number) =>
      readMessage(uid, (client) => fetchOne(client, uid, envelopeParts)).pipe(
        Effect.map(ifRecent),
        Effect.catchTag("MessageUnreadable", (refusal) =>
          Effect.succeed([{ ...toEnvelope({ uid, seq: 0 }), refusal }]),
        ),
      )
    // One damaged message can fail the whole list, or be left out of it. Whichever are missing are asked for singly.
    const together = yield* run((client) => client.fetchAll([...uids], envelopeParts, { uid: true })).pipe(
      Effect.orElseSucceed(() => []),
    )
    const byUid = new Map(together.filter(({ envelope }) => envelope).map((message) => [message.uid, message]))
    const found = yield* Effect.forEach(uids, (uid) =>
      byUid.has(uid) ? Effect.succeed(ifRecent(byUid.get(uid))) : fetchAlone(uid),
    )
    return found.flat()
  })

  return {
    uidValidity,
    after: (uid, since) =>
      Stream.fromIterableEffect(uidsAfter(uid, since)).pipe(
        Stream.grouped(envelopesPerFetch),
        Stream.flatMap((uids) => Stream.fromIterableEffect(envelopes(uids, since))),
      ),
    attachments: Effect.fnUntraced(function* ({ uid, bytes, refusal }) {
      if (refusal) return yield* refusal
      if (bytes > maxMessageBytes) {
        return yield* new MessageUnreadable({ reason: `it is ${bytes} bytes and the limit is ${maxMessageBytes}` })
      }
      const message = yield* readMessage(uid, (client) => fetchOne(client, uid, { source: true }))
      return message?.source ? yield* parseAttachments(message.source) : []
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
