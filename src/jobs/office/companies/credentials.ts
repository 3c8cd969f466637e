import { Data, Effect, Redacted, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { hashPassword, type NavCredentials } from "../nav/client/protocol.ts"
import { Vault } from "../shared/vault.ts"
import type { TechnicalUser } from "./company-row.ts"

/** There is nothing to ask NAV with: the company is unknown, inactive or has no credentials. */
export class CompanyNotReady extends Data.TaggedError("CompanyNotReady")<{ readonly company: string }> {
  get localized() {
    return {
      en: "The company is not active, or has no NAV credentials.",
      hu: "A cég inaktív, vagy nincs NAV technikai felhasználója.",
    }
  }
  override get message() {
    return `Company ${this.company} is not active, or has no NAV credentials. Import it with nav_login, nav_password and nav_sign_key.`
  }
}

const Stored = Schema.fromJsonString(
  Schema.Struct({ login: Schema.String, passwordHash: Schema.String, signKey: Schema.String }),
)

/**
 * What gets encrypted: the given parts over the stored ones, or undefined where a part is in neither. NAV asks only
 * for the password's hash, so the password itself is not kept.
 */
export const credentialsText = (given: TechnicalUser, stored: Redacted.Redacted | undefined) => {
  const known = stored && Schema.decodeSync(Stored)(Redacted.value(stored))
  const login = given.login ?? known?.login
  const passwordHash = given.password ? hashPassword(Redacted.value(given.password)) : known?.passwordHash
  const signKey = given.signKey ? Redacted.value(given.signKey) : known?.signKey
  if (login === undefined || passwordHash === undefined || signKey === undefined) return undefined
  return Redacted.make(Schema.encodeSync(Stored)({ login, passwordHash, signKey }))
}

export const incompleteCredentials = {
  en: "the technical user's name, password and signing key are all needed",
  hu: "a technikai felhasználó neve, jelszava és aláírókulcsa is kell",
}

/** The text of stored credentials. Ones that the present key cannot open count as none, so new ones can replace them. */
export const storedText = (sealed: string | null) =>
  sealed === null
    ? Effect.undefined
    : Effect.orElseSucceed(
        Vault.use((vault) => vault.open(sealed)),
        () => undefined,
      )

export const credentialsFrom = (taxNumber: string, text: Redacted.Redacted): NavCredentials => {
  const { login, passwordHash, signKey } = Schema.decodeSync(Stored)(Redacted.value(text))
  return { taxNumber, login, passwordHash: Redacted.make(passwordHash), signKey: Redacted.make(signKey) }
}

export const openCredentials = (taxNumber: string, sealed: string) =>
  Effect.map(
    Vault.use((vault) => vault.open(sealed)),
    (text) => credentialsFrom(taxNumber, text),
  )

/** The name and the technical user of an active company. */
export const credentialsOf = Effect.fnUntraced(function* (companyId: string) {
  const sql = yield* SqlClient.SqlClient
  const [company] = yield* sql<{ name: string; taxNumber: string; sealed: string }>`
    select name, tax_number as "taxNumber", nav_credentials as sealed from office.company
    where id = ${companyId} and active and nav_credentials is not null`
  if (company === undefined) return yield* new CompanyNotReady({ company: companyId })
  return { name: company.name, user: yield* openCredentials(company.taxNumber, company.sealed) }
})
