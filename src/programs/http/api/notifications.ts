import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Id, Instant, LocalizedText, Name } from "../../../services/operations/views/fields.ts"
import { idPageQuery, pageOf } from "../../../services/operations/views/page.ts"
import { apiGroup, summary } from "./group.ts"
import { scope } from "./scope.ts"

const NotificationInfo = Schema.Struct({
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

const MailInfo = Schema.Struct({
  id: Id,
  createdAt: Instant,
  state: MailState,
  attempts: Schema.Int,
  to: Schema.Array(Schema.String),
  subject: Schema.String,
  error: Schema.NullOr(Schema.String),
}).annotate({ identifier: "Mail" })

export const Unread = Schema.Struct({ unread: Schema.Int })

/** Without either, a user gets her own inbox and a shared token the operators'. Operators and viewers always get their own. */
const inbox = {
  /** That recipient's inbox and read state. */
  user: Schema.optional(Name),
  /** The operators' inbox, which has everything. */
  everyone: Schema.optional(Schema.Boolean),
}

const tenant = Schema.optional(Name)

export const NotificationsApi = apiGroup(
  "notifications",
  HttpApiEndpoint.get("list", "/notifications", {
    query: { ...idPageQuery, ...inbox, tenant, unread: Schema.optional(Schema.Boolean) },
    success: pageOf(NotificationInfo),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List notifications, newest first: the caller's, another user's or everyone's")),
  HttpApiEndpoint.get("unread", "/notifications/unread", { query: { ...inbox, tenant }, success: Unread })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Count unread notifications")),
  HttpApiEndpoint.post("markRead", "/notifications/read", {
    payload: Schema.Struct({ ids: Schema.optional(Schema.Array(Id)), ...inbox, tenant }),
    success: Unread,
  })
    .annotateMerge(scope("tenants", { role: "viewer" }))
    .annotateMerge(summary("Mark notifications as read: those given, a tenant's, or all")),
  HttpApiEndpoint.get("outbox", "/outbox", {
    query: { ...idPageQuery, state: Schema.optional(MailState) },
    success: pageOf(MailInfo),
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List outgoing e-mail, newest first")),
)
