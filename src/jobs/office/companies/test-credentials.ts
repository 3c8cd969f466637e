import { Effect } from "effect"
import { Engine } from "../../../index.ts"
import { NavClient } from "../nav/client/client.ts"
import type { NavCredentials } from "../nav/client/protocol.ts"
import { drawNavRate } from "../nav/client/rate.ts"
import { type OfficeError, wordsOf } from "../shared/failure.ts"
import { saying } from "../shared/words.ts"
import { credentialsOf } from "./credentials.ts"
import { clearFailure, noteFailure } from "./evidence.ts"
import { syncSoon } from "./state.ts"

const navErrors = ["NavAccessDenied", "NavRequestRefused", "NavUnavailable", "NavUnexpectedReply"] as const

const accepted = { ok: true, ...saying({ en: "NAV accepts the credentials.", hu: "A NAV elfogadja a hozzáférést." }) }

const notAccepted = (error: OfficeError) => ({ ok: false, message: error.message, localized: wordsOf(error) })

/** Asks NAV for an empty digest, which needs the same rights as the sync. */
const askNav = Effect.fnUntraced(function* (user: NavCredentials) {
  const client = yield* NavClient
  yield* drawNavRate
  const now = yield* Engine.now
  yield* client.digestPage(user, { direction: "INBOUND", from: new Date(now.getTime() - 1000), to: now, page: 1 })
})

/** Tries credentials that are not stored, so the answer says nothing about any company's state. */
export const tryCredentials = (user: NavCredentials) =>
  askNav(user).pipe(
    Effect.as(accepted),
    Effect.catchTag(navErrors, (error) => Effect.succeed(notAccepted(error))),
  )

/** Tries a company's stored credentials. Its state follows the answer. */
export const testCredentials = (company: string) =>
  credentialsOf(company).pipe(
    Effect.flatMap(({ user }) => askNav(user)),
    Effect.andThen(clearFailure(company)),
    Effect.flatMap((recovered) => Effect.as(recovered ? syncSoon(company) : Effect.void, accepted)),
    Effect.catchTag([...navErrors, "VaultError"], (error) =>
      Effect.as(noteFailure(company, error, null), notAccepted(error)),
    ),
    Effect.catchTag("CompanyNotReady", (error) => Effect.succeed(notAccepted(error))),
  )
