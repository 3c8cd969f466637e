import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, Id, Instant, Name, summary } from "../../../http.ts"
import { Security } from "./login.ts"

export const Protocol = Schema.Literals(["imap", "smtp"])

const Address = Name.check(Schema.isPattern(/^\P{Cc}+@\P{Cc}+$/u, { expected: "an e-mail address" }))

/** Credentials go to this address, so it must be encrypted unless it is on this host. */
const TokenUrl = Schema.String.check(
  Schema.makeFilter((url) => URL.canParse(url) && /^(https:|http:\/\/(127\.0\.0\.1|localhost)(:\d+)?\/)/.test(url), {
    expected: "an https address",
  }),
)

export const MailCredentials = Schema.Union([
  Schema.Struct({ password: Schema.NonEmptyString }),
  Schema.Struct({
    tokenUrl: TokenUrl,
    clientId: Schema.NonEmptyString,
    clientSecret: Schema.optional(Schema.String),
    refreshToken: Schema.NonEmptyString,
  }),
])
export type MailCredentials = typeof MailCredentials.Type

const server = {
  protocol: Protocol,
  host: Schema.String.check(
    Schema.isPattern(/^[\w.:-]{1,253}$/, { expected: "a host name, such as imap.example.com" }),
  ),
  port: Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 65_535 })),
  security: Security,
}

export const MailAccountInput = Schema.Struct({
  ...server,
  user: Schema.optional(Name),
  /** The sender of outgoing mail. */
  from: Schema.optional(Address),
  credentials: Schema.optional(MailCredentials),
}).check(
  Schema.makeFilter(({ protocol, user, from, credentials }) => {
    if (protocol === "imap" && user === undefined) return "An IMAP account needs a user"
    if (protocol === "smtp" && from === undefined) return "An SMTP account needs the address to send from"
    return (user === undefined) === (credentials === undefined) || "A user and credentials go together"
  }),
)
export type MailAccountInput = typeof MailAccountInput.Type

/** An account, without its credentials. */
export const MailAccount = Schema.Struct({
  name: Schema.String,
  ...server,
  user: Schema.NullOr(Schema.String),
  from: Schema.NullOr(Schema.String),
  login: Schema.Literals(["password", "oauth", "none"]),
}).annotate({ identifier: "MailAccount" })
export type MailAccount = typeof MailAccount.Type

/** All that are given must match, in any letter case. `attachment` takes patterns such as `*.pdf, *.xml`. */
export const MailFilter = Schema.Struct({
  from: Schema.optional(Name),
  subject: Schema.optional(Name),
  attachment: Schema.optional(Name),
})
export type MailFilter = typeof MailFilter.Type

const TaskTiming = Schema.Struct({
  frequency: Schema.optional(Name),
  hour: Schema.optional(Schema.Int),
  minute: Schema.optional(Schema.Int),
  weekday: Schema.optional(Schema.Int),
  day: Schema.optional(Schema.Union([Schema.Int, Schema.Literal("last")])),
  every: Schema.optional(Name),
  cron: Schema.optional(Name),
  zone: Schema.optional(Name),
})

export const MailTaskInput = Schema.Struct({
  account: Name,
  company: Schema.optional(Name),
  /** Default INBOX. */
  mailbox: Schema.optional(Name),
  filter: Schema.optional(MailFilter),
  timing: TaskTiming,
  /** Older messages are left alone. Default: the start of the day on which the task is made. */
  since: Schema.optional(Instant),
})
export type MailTaskInput = typeof MailTaskInput.Type

/** A standing order to store the attachments of matching messages. */
export const MailTask = Schema.Struct({
  name: Schema.String,
  account: Schema.String,
  company: Schema.NullOr(Schema.String),
  mailbox: Schema.String,
  filter: MailFilter,
  timing: TaskTiming,
  since: Instant,
  active: Schema.Boolean,
  checkedAt: Schema.NullOr(Instant),
}).annotate({ identifier: "MailTask" })
export type MailTask = typeof MailTask.Type

const params = { name: Name }

/** The endpoints under `/api/v1/mail`, and those that change the engine's `/api/v1/outbox`. */
export const MailApi = apiGroup(
  "mail",
  HttpApiEndpoint.get("listAccounts", "/mail/accounts", { success: Schema.Array(MailAccount) }).annotateMerge(
    summary("List mail accounts"),
  ),
  HttpApiEndpoint.put("saveAccount", "/mail/accounts/:name", { params, payload: MailAccountInput }).annotateMerge(
    summary("Add or replace a mail account"),
  ),
  HttpApiEndpoint.post("testAccount", "/mail/accounts/:name/test", { params }).annotateMerge(
    summary("Connect and log in, reading and sending nothing"),
  ),
  HttpApiEndpoint.delete("removeAccount", "/mail/accounts/:name", { params }).annotateMerge(
    summary("Erase a mail account and its credentials"),
  ),
  HttpApiEndpoint.get("listTasks", "/mail/tasks", { success: Schema.Array(MailTask) }).annotateMerge(
    summary("List mail tasks"),
  ),
  HttpApiEndpoint.put("saveTask", "/mail/tasks/:name", { params, payload: MailTaskInput }).annotateMerge(
    summary("Add or replace a mail task"),
  ),
  HttpApiEndpoint.patch("switchTask", "/mail/tasks/:name", {
    params,
    payload: Schema.Struct({ active: Schema.Boolean }),
  }).annotateMerge(summary("Turn a mail task on or off")),
  HttpApiEndpoint.post("runTask", "/mail/tasks/:name/run", {
    params,
    success: Schema.Struct({ id: Id }),
  }).annotateMerge(summary("Queue a run of a mail task")),
  HttpApiEndpoint.delete("removeTask", "/mail/tasks/:name", { params }).annotateMerge(
    summary("Remove a mail task, keeping its documents"),
  ),
  HttpApiEndpoint.post("send", "/outbox", {
    payload: Schema.Struct({
      to: Schema.NonEmptyArray(Address),
      subject: Name,
      text: Schema.String,
    }),
    success: Schema.Struct({ id: Id }),
  }).annotateMerge(summary("Put a message in the outbox")),
  HttpApiEndpoint.post("retry", "/outbox/:id/retry", { params: { id: Id } }).annotateMerge(
    summary("Try a failed message again"),
  ),
)
