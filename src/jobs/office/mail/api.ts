import { Context, Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, Id, Instant, Name, scope, summary } from "../../../http.ts"
import { Words } from "../shared/words.ts"
import { Security } from "./login.ts"
import { ProviderName } from "./providers.ts"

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

const noCompanyForSmtp = "The SMTP account sends for the office, and has no company"

export const MailAccountInput = Schema.Struct({
  ...server,
  user: Schema.optional(Name),
  /** The sender of outgoing mail. */
  from: Schema.optional(Address),
  /** Left out, the stored ones are kept, if the server and the user are the same. */
  credentials: Schema.optional(MailCredentials),
  /** Whose mailbox it is. Without it, the account is the office's own, and only administrators see it. */
  company: Schema.optional(Name),
}).check(
  Schema.makeFilter(({ protocol, user, from, credentials, company }) => {
    if (protocol === "imap" && user === undefined) return "An IMAP account needs a user"
    if (protocol === "smtp" && from === undefined) return "An SMTP account needs the address to send from"
    if (protocol === "smtp" && company !== undefined) return noCompanyForSmtp
    return user !== undefined || credentials === undefined || "A user and credentials go together"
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
  company: Schema.NullOr(Schema.String),
  provider: Schema.NullOr(ProviderName),
}).annotate({ identifier: "MailAccount" })
export type MailAccount = typeof MailAccount.Type

export const ConsentInput = Schema.Struct({
  provider: ProviderName,
  protocol: Protocol,
  user: Address,
  from: Schema.optional(Address),
  company: Schema.optional(Name),
  /** Left out, the account signs in again as the application that it has. */
  application: Schema.optional(
    Schema.Struct({ clientId: Name, clientSecret: Schema.optional(Name), directory: Schema.optional(Name) }),
  ),
  /** Where the provider sends the browser back to. It has to be registered with the application. */
  redirectUri: Schema.String.check(
    Schema.isPattern(/^https?:\/\/\S{1,2000}$/, { expected: "an http or https address" }),
  ),
}).check(Schema.makeFilter(({ protocol, company }) => protocol === "imap" || company === undefined || noCompanyForSmtp))
export type ConsentInput = typeof ConsentInput.Type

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
  /** Default: the account's company, if it has one. */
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
  /** Its timing in words. */
  runs: Words,
  nextAt: Schema.NullOr(Instant),
  /** Why its last run could not read the folder. */
  failure: Schema.NullOr(Words),
}).annotate({ identifier: "MailTask" })
export type MailTask = typeof MailTask.Type

const TaskTrial = Schema.Struct({
  /** Messages since the task's start whose sender and subject match. */
  matching: Schema.Int,
  /** False where only the first 1,000 messages were looked at. */
  complete: Schema.Boolean,
  examples: Schema.Array(Schema.Struct({ from: Schema.String, subject: Schema.String })),
})

const params = { name: Name }

const forTenants = (text: string) => Context.merge(summary(text), scope("tenants"))
const forAdministrators = (text: string) => Context.merge(summary(text), scope("admin"))

/** The endpoints under `/api/v1/mail`, and those that change the engine's `/api/v1/outbox`. */
export const MailApi = apiGroup(
  "mail",
  HttpApiEndpoint.get("listAccounts", "/mail/accounts", { success: Schema.Array(MailAccount) }).annotateMerge(
    forTenants("List mail accounts"),
  ),
  HttpApiEndpoint.put("saveAccount", "/mail/accounts/:name", { params, payload: MailAccountInput }).annotateMerge(
    forTenants("Add or replace a mail account"),
  ),
  HttpApiEndpoint.post("testAccount", "/mail/accounts/:name/test", { params }).annotateMerge(
    forTenants("Connect and log in, reading and sending nothing"),
  ),
  HttpApiEndpoint.post("startConsent", "/mail/accounts/:name/consent", {
    params,
    payload: ConsentInput,
    success: Schema.Struct({ url: Schema.String, ticket: Schema.String }),
  }).annotateMerge(forTenants("Begin to add a Gmail or Microsoft 365 account: gives the provider's sign-in page")),
  HttpApiEndpoint.post("finishConsent", "/mail/consent", {
    payload: Schema.Struct({ ticket: Schema.String, state: Schema.String, code: Schema.NonEmptyString }),
    success: Schema.Struct({ name: Schema.String }),
  }).annotateMerge(forTenants("Store the account, with the code that the provider sent back")),
  HttpApiEndpoint.delete("removeAccount", "/mail/accounts/:name", { params }).annotateMerge(
    forTenants("Erase a mail account and its credentials"),
  ),
  HttpApiEndpoint.get("listTasks", "/mail/tasks", { success: Schema.Array(MailTask) }).annotateMerge(
    forTenants("List mail tasks"),
  ),
  HttpApiEndpoint.put("saveTask", "/mail/tasks/:name", { params, payload: MailTaskInput }).annotateMerge(
    forTenants("Add or replace a mail task"),
  ),
  HttpApiEndpoint.patch("switchTask", "/mail/tasks/:name", {
    params,
    payload: Schema.Struct({ active: Schema.Boolean }),
  }).annotateMerge(forTenants("Turn a mail task on or off")),
  HttpApiEndpoint.post("testTask", "/mail/tasks/:name/test", { params, success: TaskTrial }).annotateMerge(
    forTenants("Find the messages that a mail task would take, storing nothing"),
  ),
  HttpApiEndpoint.post("runTask", "/mail/tasks/:name/run", {
    params,
    success: Schema.Struct({ id: Id }),
  }).annotateMerge(forTenants("Queue a run of a mail task")),
  HttpApiEndpoint.delete("removeTask", "/mail/tasks/:name", { params }).annotateMerge(
    forTenants("Remove a mail task, keeping its documents"),
  ),
  HttpApiEndpoint.post("send", "/outbox", {
    payload: Schema.Struct({
      to: Schema.NonEmptyArray(Address),
      subject: Name,
      text: Schema.String,
    }),
    success: Schema.Struct({ id: Id }),
  }).annotateMerge(forAdministrators("Put a message in the outbox")),
  HttpApiEndpoint.post("retry", "/outbox/:id/retry", { params: { id: Id } }).annotateMerge(
    forAdministrators("Try a failed message again"),
  ),
)
