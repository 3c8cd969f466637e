import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Id, Instant, LocalizedText, Name } from "../../../services/operations/views/fields.ts"
import { idPageQuery, pageOf } from "../../../services/operations/views/page.ts"
import { apiGroup, summary } from "./group.ts"

export const NotificationInfo = Schema.Struct({
  id: Id,
  createdAt: Instant,
  kind: Schema.String,
  /** info, success, warning, error or critical. */
  level: Schema.String,
  tenant: Schema.NullOr(Schema.String),
  title: LocalizedText,
  message: LocalizedText,
  data: Schema.Json,
  readAt: Schema.NullOr(Instant),
}).annotate({ identifier: "Notification" })

export const MailState = Schema.Literals(["pending", "sending", "sent", "failed"])

export const MailInfo = Schema.Struct({
  id: Id,
  createdAt: Instant,
  state: MailState,
  attempts: Schema.Int,
  to: Schema.Array(Schema.String),
  subject: Schema.String,
  error: Schema.NullOr(Schema.String),
}).annotate({ identifier: "Mail" })

export const Unread = Schema.Struct({ unread: Schema.Int })

// With a user, it is that recipient's inbox and read state. Without, it is the operators', which has everything.
const user = Schema.optional(Name)
const tenant = Schema.optional(Name)

export const NotificationsApi = apiGroup(
  "notifications",
  HttpApiEndpoint.get("list", "/notifications", {
    query: { ...idPageQuery, user, tenant, unread: Schema.optional(Schema.Boolean) },
    success: pageOf(NotificationInfo),
  }).annotateMerge(summary("List notifications, newest first: everyone's, or one user's")),
  HttpApiEndpoint.get("unread", "/notifications/unread", { query: { user, tenant }, success: Unread }).annotateMerge(
    summary("Count unread notifications"),
  ),
  HttpApiEndpoint.post("markRead", "/notifications/read", {
    payload: Schema.Struct({ ids: Schema.optional(Schema.Array(Id)), user, tenant }),
    success: Unread,
  }).annotateMerge(summary("Mark notifications as read: those given, a tenant's, or all")),
  HttpApiEndpoint.get("outbox", "/outbox", {
    query: { ...idPageQuery, state: Schema.optional(MailState) },
    success: pageOf(MailInfo),
  }).annotateMerge(summary("List outgoing e-mail, newest first")),
)
