import { Effect, Redacted } from "effect"
import { Doctor } from "../../../index.ts"
import { officeSql } from "./sql.ts"
import { Vault } from "./vault.ts"

/** The key is first used when a job needs a credential, which may be days after a deploy has lost it. */
export const keyCheck = Doctor.check(
  "key",
  Effect.gen(function* () {
    const [sql, vault] = [yield* officeSql, yield* Vault]
    const stored = yield* sql<{ sealed: string }>`
      select nav_credentials as sealed from office.company where nav_credentials is not null
      union all select credentials from office.mail_account where credentials is not null
      union all select credentials from office.tax_user`
    const unreadable = yield* Effect.filter(stored, ({ sealed }) => Effect.isFailure(vault.open(sealed)))
    const facts = { stored: stored.length, unreadable: unreadable.length }
    if (unreadable.length === 0) {
      const message = stored.length === 0 ? "No credentials are stored." : "The key opens every stored credential."
      return [{ level: "ok", code: "key_ok", message, remedy: null, facts }] as const
    }
    const hasKey = yield* Effect.isSuccess(vault.seal(Redacted.make("")))
    const cause = hasKey ? "is not the key that they were stored with" : "is not set, or is too short"
    const message = `${facts.unreadable} of ${facts.stored} stored credentials cannot be read: CRONQUEUE_ENCRYPTION_KEY ${cause}.`
    const remedy = "Give every instance the key that they were stored with, or enter them again."
    return [{ level: "problem", code: "key_wrong", message, remedy, facts }] as const
  }),
)
