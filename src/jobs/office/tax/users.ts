import { Data, Effect, Redacted, Schema } from "effect"
import { officeSql } from "../shared/sql.ts"
import { Vault } from "../shared/vault.ts"
import { type TaxCall, TaxCredentials, type TaxUser } from "./api.ts"
import { represents } from "./results.ts"
import { M2mClient, type M2mSigner } from "./m2m-client.ts"
import type { FailedCall, M2mError } from "./m2m-errors.ts"

export class TaxUserNotFound extends Data.TaggedError("TaxUserNotFound")<{ readonly user: string }> {
  get localized() {
    return { en: `There is no NAV M2M user "${this.user}".`, hu: `Nincs ilyen NAV M2M-felhasználó: ${this.user}.` }
  }
  override get message() {
    return `${this.localized.en} List them with: cronqueue tax users list`
  }
}

const Stored = Schema.fromJsonString(
  Schema.Struct({ ...TaxCredentials.fields, keySecondHalf: Schema.optional(Schema.String) }),
)
type Stored = typeof Stored.Type

const seal = (credentials: Stored) => Vault.use((vault) => vault.seal(Redacted.make(JSON.stringify(credentials))))

const load = Effect.fnUntraced(function* (user: string) {
  const sql = yield* officeSql
  const [row] = yield* sql<{ credentials: string; activated: boolean }>`
    select credentials, activated from office.tax_user where name = ${user}`
  if (!row) return yield* new TaxUserNotFound({ user })
  const opened = yield* Vault.use((vault) => vault.open(row.credentials))
  return { activated: row.activated, stored: Schema.decodeSync(Stored)(Redacted.value(opened)) }
})

/** Entering the same API key again keeps its second half, because NAV will not give that out once more. */
export const saveTaxUser = Effect.fnUntraced(function* (
  credentials: TaxCredentials,
  companies: ReadonlyArray<string> | null,
) {
  const sql = yield* officeSql
  const known = yield* load(credentials.username).pipe(
    Effect.catchTag(["TaxUserNotFound", "VaultError"], () => Effect.undefined),
  )
  const kept = known?.stored.nonce === credentials.nonce ? known : undefined
  const sealed = yield* seal({ ...credentials, keySecondHalf: kept?.stored.keySecondHalf })
  yield* sql`
    insert into office.tax_user (name, credentials, activated, companies)
    values (${credentials.username}, ${sealed}, ${kept?.activated ?? false}, ${companies && JSON.stringify(companies)}::jsonb)
    on conflict (name) do update
    set credentials = excluded.credentials, activated = excluded.activated, companies = excluded.companies`
})

export const listTaxUsers = Effect.flatMap(
  officeSql,
  (sql) => sql<TaxUser>`select name, activated, companies from office.tax_user order by name`,
)

/** Changes whom a user represents. Null is every company that has Online Számla credentials. */
export const setRepresented = (user: string, companies: ReadonlyArray<string> | null) =>
  Effect.flatMap(
    officeSql,
    (sql) =>
      sql`update office.tax_user set companies = ${companies && JSON.stringify(companies)}::jsonb where name = ${user}`,
  )

export const removeTaxUser = Effect.fnUntraced(function* (user: string) {
  const sql = yield* officeSql
  const removed = yield* sql`delete from office.tax_user where name = ${user} returning 1`
  if (removed.length === 0) yield* new TaxUserNotFound({ user })
})

/** Runs a call to NAV, and writes it in the log that its user may read. */
export const logged = <A, R>(
  call: { readonly user: string; readonly operation: string; readonly taxNumber?: string },
  effect: Effect.Effect<A, M2mError, R>,
) => {
  const record = (result: string, { messageId, resultMessage }: FailedCall = {}) =>
    Effect.flatMap(
      officeSql,
      (sql) => sql`
        with pruned as (delete from office.tax_call where called_at < cronqueue.now() - interval '90 days')
        insert into office.tax_call (user_name, operation, tax_number, result, message_id, result_message)
        select name, ${call.operation}, ${call.taxNumber ?? null}, ${result}, ${messageId ?? null}, ${resultMessage ?? null}
        from office.tax_user where name = ${call.user}`,
    )
  return effect.pipe(
    Effect.tapError((error) => record(error.code.replace(/\W/g, "").slice(0, 60), error)),
    Effect.tap(() => record("OK")),
  )
}

export const listTaxCalls = (user: string | undefined, before: number | undefined, limit: number) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<TaxCall>`
      select id::float8, user_name as "user", called_at as "at", operation, tax_number as "taxNumber", result,
        message_id as "messageId", result_message as "resultMessage"
      from office.tax_call c
      where user_name = coalesce(${user ?? null}::text, user_name) and id < ${before ?? Number.MAX_SAFE_INTEGER}
      order by c.id desc limit ${limit}`,
  )

const signerFrom = ({
  clientId,
  clientSecret,
  username,
  password,
  keyFirstHalf,
  keySecondHalf = "",
}: Stored): M2mSigner => ({
  login: Redacted.make({ clientId, clientSecret, username, password }),
  key: Redacted.make(keyFirstHalf + keySecondHalf),
})

export const signerOf = (user: string) => Effect.map(load(user), ({ stored }) => signerFrom(stored))

/** Logs in, and completes the registration from wherever an earlier try stopped. */
export const activateTaxUser = Effect.fnUntraced(function* (user: string) {
  const [sql, nav] = [yield* officeSql, yield* M2mClient]
  const { activated, stored } = yield* load(user)
  const { login } = signerFrom(stored)
  yield* logged({ user, operation: "Token" }, nav.logIn(login))
  if (activated) return
  const redeem = logged({ user, operation: "Nonce" }, nav.redeemNonce(login, Redacted.make(stored.nonce)))
  const whole = { ...stored, keySecondHalf: stored.keySecondHalf ?? Redacted.value(yield* redeem) }
  yield* sql`update office.tax_user set credentials = ${yield* seal(whole)} where name = ${user}`
  yield* logged({ user, operation: "Activation" }, nav.activate(signerFrom(whole)))
  yield* sql`update office.tax_user set activated = true where name = ${user}`
})

/** The active companies that an activated user represents. One who names a company comes before one for all. */
export const representedCompanies = (id?: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<{ id: string; name: string; taxNumber: string; user: string }>`
      select distinct on (c.id) c.id, c.name, c.tax_number as "taxNumber", u.name as "user"
      from office.company c
      join office.tax_user u on ${sql.literal(represents)}
      where c.active and c.id = coalesce(${id ?? null}::text, c.id)
      order by c.id, u.companies is null, u.name`,
  )
