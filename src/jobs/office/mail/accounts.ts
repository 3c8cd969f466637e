import { Data, Effect, Redacted, Schema } from "effect"
import { officeSql } from "../shared/sql.ts"
import { Vault } from "../shared/vault.ts"
import { type MailAccount, type MailAccountInput, MailCredentials } from "./api.ts"
import type { MailLogin } from "./login.ts"
import { OAuth } from "./oauth.ts"

export class MailAccountNotFound extends Data.TaggedError("MailAccountNotFound")<{ readonly account: string }> {
  override get message() {
    return `There is no mail account "${this.account}". Add it with: cronqueue mail accounts add`
  }
}

/** The change would leave tasks without their account, or outgoing mail with two. */
export class MailAccountInUse extends Data.TaggedError("MailAccountInUse")<{ readonly message: string }> {}

const seal = (credentials: MailCredentials) =>
  Vault.use((vault) => vault.seal(Redacted.make(JSON.stringify(credentials))))

export const listAccounts = Effect.flatMap(
  officeSql,
  (sql) => sql<MailAccount>`
    select name, protocol, host, port, security, username as "user", sender as "from", login
    from office.mail_account order by name`,
)

export const findAccount = (name: string) =>
  Effect.flatMap(listAccounts, (accounts) => {
    const account = accounts.find((candidate) => candidate.name === name)
    return account ? Effect.succeed(account) : new MailAccountNotFound({ account: name })
  })

/** The one account that outgoing mail goes through, if there is one yet. */
export const smtpAccount = Effect.map(listAccounts, (accounts) => accounts.find(({ protocol }) => protocol === "smtp"))

const refuseWhileTasksRead = Effect.fnUntraced(function* (name: string) {
  const sql = yield* officeSql
  const tasks = yield* sql<{ name: string }>`select name from office.mail_task where account = ${name} order by name`
  if (tasks.length === 0) return
  const names = tasks.map((task) => task.name).join(", ")
  yield* new MailAccountInUse({ message: `Mail tasks read the account "${name}": ${names}. Remove them first.` })
})

export const saveAccount = Effect.fnUntraced(function* (name: string, account: MailAccountInput) {
  const sql = yield* officeSql
  const { protocol, host, port, security, user = null, from = null, credentials } = account
  if (protocol === "smtp") {
    yield* refuseWhileTasksRead(name)
    const other = (yield* smtpAccount)?.name ?? name
    if (other !== name) {
      yield* new MailAccountInUse({
        message: `Mail already goes out through "${other}". Replace or remove that account.`,
      })
    }
  }
  const login = credentials === undefined ? "none" : "password" in credentials ? "password" : "oauth"
  const sealed = credentials === undefined ? null : yield* seal(credentials)
  yield* sql`
    insert into office.mail_account (name, protocol, host, port, security, username, sender, login, credentials)
    values (${name}, ${protocol}, ${host}, ${port}, ${security}, ${user}, ${from}, ${login}, ${sealed})
    on conflict (name) do update set (protocol, host, port, security, username, sender, login, credentials) =
      (${protocol}, ${host}, ${port}, ${security}, ${user}, ${from}, ${login}, ${sealed})`
})

export const removeAccount = Effect.fnUntraced(function* (name: string) {
  yield* findAccount(name)
  yield* refuseWhileTasksRead(name)
  yield* Effect.flatMap(officeSql, (sql) => sql`delete from office.mail_account where name = ${name}`)
})

/** How to log in now: with the password, or with an access token fetched for the occasion. */
export const loginOf = Effect.fnUntraced(function* ({ name, host, port, security, user }: MailAccount) {
  const sql = yield* officeSql
  const [row] = yield* sql<{ sealed: string | null }>`
    select credentials as sealed from office.mail_account where name = ${name}`
  const sealed = row?.sealed
  const server: MailLogin = { host, port, security }
  if (!sealed || user === null) return server
  const withSecret = (method: "password" | "oauth", secret: Redacted.Redacted): MailLogin => ({
    ...server,
    auth: { user, method, secret },
  })

  const opened = yield* Vault.use((vault) => vault.open(sealed))
  const credentials = Schema.decodeSync(Schema.fromJsonString(MailCredentials))(Redacted.value(opened))
  if ("password" in credentials) return withSecret("password", Redacted.make(credentials.password))

  const { refreshToken, ...app } = credentials
  const grant = { grant_type: "refresh_token", refresh_token: refreshToken }
  const tokens = yield* OAuth.use((oauth) => oauth.tokens(user, Redacted.make({ ...app, grant })))
  if (tokens.refreshToken) {
    const renewed = yield* seal({ ...app, refreshToken: Redacted.value(tokens.refreshToken) })
    yield* sql`update office.mail_account set credentials = ${renewed} where name = ${name} and credentials = ${sealed}`
  }
  return withSecret("oauth", tokens.accessToken)
})
