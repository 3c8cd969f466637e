import { Effect } from "effect"
import { Engine } from "../../../index.ts"
import { credentialsOf } from "./credentials.ts"
import { NavClient } from "../nav/client/client.ts"
import { drawNavRate } from "../nav/client/rate.ts"

/** Asks NAV for an empty digest, which needs the same rights as the sync, and stores nothing. */
export const testCredentials = Effect.fnUntraced(
  function* (companyId: string) {
    const client = yield* NavClient
    const { user } = yield* credentialsOf(companyId)
    yield* drawNavRate
    const now = yield* Engine.now
    yield* client.digestPage(user, { direction: "INBOUND", from: new Date(now.getTime() - 1000), to: now, page: 1 })
    return { ok: true, message: "NAV accepts the credentials." }
  },
  Effect.catchTag(
    ["CompanyNotReady", "VaultError", "NavAccessDenied", "NavRequestRefused", "NavUnavailable", "NavUnexpectedReply"],
    ({ message }) => Effect.succeed({ ok: false, message }),
  ),
)
