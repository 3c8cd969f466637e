import { Data, Effect, Redacted, Schema } from "effect"
import { Rights } from "../../../index.ts"
import { officeSql } from "../shared/sql.ts"
import { Vault } from "../shared/vault.ts"
import { saying, type Saying, type Words } from "../shared/words.ts"
import { type MailAccount, type MailAccountInput, MailCredentials } from "./api.ts"
import type { MailLogin } from "./login.ts"
import { OAuth } from "./oauth.ts"
import { advice, providerOf } from "./providers.ts"
import { nameTaken } from "./rights.ts"

export class MailAccountNotFound extends Data.TaggedError("MailAccountNotFound")<{ readonly account: string }> {
  override get message() {
    return `There is no mail account "${this.account}". Add it with: cronqueue mail accounts add`
  }
  get localized(): Words {
    return { en: this.message, hu: `Nincs „${this.account}” nevű levélfiók. Vegye fel a Levelezés oldalon.` }
  }
}

/** The change would take another's name, leave tasks without their account, or give outgoing mail two. */
export class MailAccountInUse extends Data.TaggedError("MailAccountInUse")<Saying> {}

/** The account could never log in as it is given. */
export class InvalidMailAccount extends Data.TaggedError("InvalidMailAccount")<Saying> {}

const inUse = (words: Words) => new MailAccountInUse(saying(words))

const seal = (credentials: MailCredentials) =>
  Vault.use((vault) => vault.seal(Redacted.make(JSON.stringify(credentials))))

const selectAccounts = Effect.fnUntraced(function* (name: string | undefined) {
  const sql = yield* officeSql
  const rows = yield* sql<Omit<MailAccount, "provider">>`
    select name, protocol, host, port, security, username as "user", sender as "from", login, company_id as company
    from office.mail_account
    where ${yield* Rights.filter("company_id")} and ${name === undefined ? sql`true` : sql`name = ${name}`}
    order by name`
  return rows.map((row): MailAccount => ({ ...row, provider: providerOf(row.host) }))
})

export const listAccounts = selectAccounts(undefined)

export const findAccount = (name: string) =>
  Effect.flatMap(selectAccounts(name), ([account]) =>
    account ? Effect.succeed(account) : new MailAccountNotFound({ account: name }),
  )

/** The one account that outgoing mail goes through, if there is one yet. */
export const smtpAccount = Effect.map(Rights.unlimited(listAccounts), (accounts) =>
  accounts.find(({ protocol }) => protocol === "smtp"),
)

/** Tasks of the company `spared` do not count. */
const refuseWhileTasksRead = Effect.fnUntraced(function* (name: string, spared: string | null = null) {
  const sql = yield* officeSql
  const tasks = yield* sql<{ name: string }>`
    select name from office.mail_task
    where account = ${name} and (company_id = ${spared}::text) is not true order by name`
  if (tasks.length === 0) return
  const names = tasks.map((task) => task.name).join(", ")
  yield* inUse({
    en: `Mail tasks read the account "${name}": ${names}. Remove them first.`,
    hu: `A(z) „${name}” fiókot ezek a levélfeladatok olvassák: ${names}. Előbb törölje őket.`,
  })
})

/** Fails if the other accounts and the tasks leave no room for this one. */
export const refuseClashes = Effect.fnUntraced(function* (name: string, { protocol, company }: MailAccountInput) {
  const [old] = yield* Rights.unlimited(selectAccounts(name))
  if (old && !(yield* Rights.allows(old.company))) return yield* inUse(nameTaken)
  if (protocol === "imap") return company === undefined ? undefined : yield* refuseWhileTasksRead(name, company)
  yield* refuseWhileTasksRead(name)
  const other = (yield* smtpAccount)?.name ?? name
  if (other === name) return
  yield* inUse({
    en: `Mail already goes out through "${other}". Replace or remove that account.`,
    hu: `A levelek már a(z) „${other}” fiókon át mennek ki. Módosítsa vagy törölje azt a fiókot.`,
  })
})

export const credentialsOf = Effect.fnUntraced(function* (name: string) {
  const sql = yield* officeSql
  const [row] = yield* sql<{ sealed: string | null }>`
    select credentials as sealed from office.mail_account where name = ${name}`
  const sealed = row?.sealed
  if (!sealed) return { sealed: null, credentials: undefined }
  const opened = yield* Vault.use((vault) => vault.open(sealed))
  return { sealed, credentials: Schema.decodeSync(Schema.fromJsonString(MailCredentials))(Redacted.value(opened)) }
})

/** They are kept only for the same login at the same server. Otherwise a changed host would be handed the password. */
const keptCredentials = Effect.fnUntraced(function* (name: string, account: MailAccountInput) {
  const [old] = yield* selectAccounts(name)
  const isSame = (["host", "port", "security", "user"] as const).every((field) => old?.[field] === account[field])
  if (isSame) return (yield* credentialsOf(name)).credentials
  return yield* new InvalidMailAccount(
    saying({
      en: "A user and credentials go together. They are kept only while the server and the user stay the same.",
      hu: "Adja meg a jelszót is. A tárolt jelszó csak addig marad meg, amíg a kiszolgáló és a felhasználó változatlan.",
    }),
  )
})

export const saveAccount = Effect.fnUntraced(function* (name: string, account: MailAccountInput) {
  const sql = yield* officeSql
  const { protocol, host, port, security, user = null, from = null, company = null } = account
  yield* refuseClashes(name, account)
  const credentials = account.credentials ?? (user === null ? undefined : yield* keptCredentials(name, account))
  const login = credentials === undefined ? "none" : "password" in credentials ? "password" : "oauth"
  if (login === "password" && protocol === "imap" && providerOf(host) === "microsoft") {
    return yield* new InvalidMailAccount(saying(advice.microsoftPassword))
  }
  const sealed = credentials === undefined ? null : yield* seal(credentials)
  const values = sql`${protocol}, ${host}, ${port}, ${security}, ${user}, ${from}, ${login}, ${sealed}, ${company}`
  const columns = sql`protocol, host, port, security, username, sender, login, credentials, company_id`
  const saved = yield* sql`
    insert into office.mail_account as old (name, ${columns}) values (${name}, ${values})
    on conflict (name) do update set (${columns}) = (${values}) where ${yield* Rights.filter("old.company_id")}
    returning 1`
  if (saved.length === 0) yield* inUse(nameTaken)
})

export const removeAccount = Effect.fnUntraced(function* (name: string) {
  yield* findAccount(name)
  yield* refuseWhileTasksRead(name)
  yield* Effect.flatMap(officeSql, (sql) => sql`delete from office.mail_account where name = ${name}`)
})

/** How to log in now: with the password, or with an access token fetched for the occasion. */
export const loginOf = Effect.fnUntraced(function* ({ name, host, port, security, user }: MailAccount) {
  const sql = yield* officeSql
  const { sealed, credentials } = yield* credentialsOf(name)
  const server: MailLogin = { host, port, security }
  if (credentials === undefined || user === null) return server
  const withSecret = (method: "password" | "oauth", secret: Redacted.Redacted): MailLogin => ({
    ...server,
    auth: { user, method, secret },
  })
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
