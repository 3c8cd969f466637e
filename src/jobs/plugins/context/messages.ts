import { Schema } from "effect"
import { messageOf } from "../../../index.ts"
import type { LocalizedText, NotificationRequest, SendResult } from "../shared/contract.ts"
import { render, type Template } from "../package/templates.ts"
import type { Branding } from "../shared/branding.ts"
import { Localized } from "../shared/localized.ts"

/** An e-mail with its template filled in. */
export interface RenderedEmail {
  readonly to: ReadonlyArray<string>
  readonly replyTo: string | undefined
  /** `<plugin>:<template>`. */
  readonly template: string
  readonly subject: string
  readonly html: string
  readonly text: string
}

/** A notification that has passed its checks. */
export interface CheckedNotification {
  readonly userIds: ReadonlyArray<number>
  readonly title: LocalizedText
  readonly message: LocalizedText
  readonly type: NonNullable<NotificationRequest["type"]>
  readonly data: unknown
}

const absentOr = <S extends Schema.Top>(schema: S) => Schema.optional(Schema.NullOr(schema))
const Address = Schema.String.check(Schema.isPattern(/^[^\r\n@,;]+@[^\s@,;]+$/, { expected: "an e-mail address" }))
const UserId = Schema.Int.check(Schema.isGreaterThan(0))

const decodeEmail = Schema.decodeUnknownSync(
  Schema.Struct({
    to: Schema.Union([Address, Schema.NonEmptyArray(Address)]),
    template: Schema.String,
    data: absentOr(Schema.Record(Schema.String, Schema.Unknown)),
    locale: absentOr(Schema.String),
    replyTo: absentOr(Address),
  }),
)

const decodeNotification = Schema.decodeUnknownSync(
  Schema.Struct({
    userId: absentOr(UserId),
    userIds: absentOr(Schema.Array(UserId)),
    title: Localized,
    message: Localized,
    type: absentOr(Schema.Literals(["info", "success", "warning", "error", "critical"])),
    data: Schema.optional(Schema.Unknown),
  }),
)

const neverThrowing = (send: (request: unknown) => Promise<{ messageId?: string }>) => ({
  send: (request: unknown): Promise<SendResult> =>
    send(request).then(
      (sent) => ({ success: true, ...sent }),
      (cause: unknown) => ({ success: false, error: messageOf(cause).replace(/\s*\n\s*/g, " ") }),
    ),
})

/** `ctx.email`. `deliver` gives the message's id. */
export const makeEmail = (
  pluginId: string,
  templates: ReadonlyMap<string, Template>,
  branding: Branding,
  deliver: (email: RenderedEmail) => Promise<string>,
) =>
  neverThrowing(async (request) => {
    const { to, template: given, data, locale, replyTo } = decodeEmail(request)
    const name = given.startsWith(`${pluginId}:`) ? given.slice(pluginId.length + 1) : given
    const template = templates.get(name)
    if (template === undefined) throw new Error(`Unknown template "${given}": add email-templates/${name}.json`)
    const parts = await render(template, data ?? {}, branding, locale ?? undefined)
    const envelope = { to: [to].flat(), replyTo: replyTo ?? undefined, template: `${pluginId}:${name}` }
    return { messageId: await deliver({ ...envelope, ...parts }) }
  })

/** `ctx.notifications`. */
export const makeNotifications = (deliver: (notification: CheckedNotification) => Promise<void>) =>
  neverThrowing(async (request) => {
    const { userId, userIds, title, message, type, data } = decodeNotification(request)
    const ids = new Set([userId ?? [], userIds ?? []].flat())
    if (ids.size === 0) throw new Error("A notification needs a userId or userIds")
    await deliver({ userIds: [...ids], title, message, type: type ?? "info", data })
    return {}
  })
