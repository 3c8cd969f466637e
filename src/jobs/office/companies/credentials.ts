import { Data, Effect, Redacted, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { hashPassword, type NavCredentials } from "../nav/client/protocol.ts"
import { Vault } from "../shared/vault.ts"
import type { CompanyRow } from "./companies-file.ts"

/** There is nothing to ask NAV with: the company is unknown, inactive or has no credentials. */
export class CompanyNotReady extends Data.TaggedError("CompanyNotReady")<{ readonly company: string }> {
  override get message() {
    return `Company ${this.company} is not active, or has no NAV credentials. Import it with nav_login, nav_password and nav_sign_key.`
  }
}

const Stored = Schema.fromJsonString(
  Schema.Struct({ login: Schema.String, passwordHash: Schema.String, signKey: Schema.String }),
)

/** What gets encrypted. NAV asks only for the password's hash, so the password itself is not kept. */
export const credentialsText = ({ login, password, signKey }: NonNullable<CompanyRow["user"]>): Redacted.Redacted =>
  Redacted.make(
    Schema.encodeSync(Stored)({
      login,
      passwordHash: hashPassword(Redacted.value(password)),
      signKey: Redacted.value(signKey),
    }),
  )

export const openCredentials = Effect.fnUntraced(function* (taxNumber: string, sealed: string) {
  const vault = yield* Vault
  const { login, passwordHash, signKey } = Schema.decodeSync(Stored)(Redacted.value(yield* vault.open(sealed)))
  const user: NavCredentials = {
    taxNumber,
    login,
    passwordHash: Redacted.make(passwordHash),
    signKey: Redacted.make(signKey),
  }
  return user
})

/** The name and the technical user of an active company. */
export const credentialsOf = Effect.fnUntraced(function* (companyId: string) {
  const sql = yield* SqlClient.SqlClient
  const [company] = yield* sql<{ name: string; taxNumber: string; sealed: string }>`
    select name, tax_number as "taxNumber", nav_credentials as sealed from office.company
    where id = ${companyId} and active and nav_credentials is not null`
  if (company === undefined) return yield* new CompanyNotReady({ company: companyId })
  return { name: company.name, user: yield* openCredentials(company.taxNumber, company.sealed) }
})
