import { Effect, Redacted } from "effect"
import { HttpClient, HttpClientRequest, HttpClientResponse } from "effect/http"
import { ApiClient, type Caller, Http } from "../../../../src/http.ts"
import { Users } from "../../../../src/index.ts"
import { officePack } from "../../../../src/jobs/office/index.ts"
import { api } from "./back-office.ts"

/** The office's API as it answers the engine's user of this name, or someone whom the host has signed in. */
export const apiAs = Effect.fnUntraced(function* (caller: string | Caller) {
  const isUser = typeof caller === "string"
  const headers = isUser ? { authorization: `Bearer ${Redacted.value((yield* Users.createToken(caller)).token)}` } : {}
  const handle = yield* Http.webHandler({
    packs: [officePack],
    dashboard: false,
    access: { authenticate: () => Effect.succeed(isUser ? undefined : caller) },
  })
  const client = HttpClient.make((request) =>
    HttpClientRequest.toWeb(HttpClientRequest.setHeaders(request, headers)).pipe(
      Effect.orDie,
      Effect.flatMap((web) => Effect.promise(() => handle(web))),
      Effect.map((response) => HttpClientResponse.fromWeb(request, response)),
    ),
  ).pipe(HttpClient.mapRequest(HttpClientRequest.prependUrl("http://localhost")))
  return yield* Effect.provideService(Effect.all(api), ApiClient, client)
})

export const administrator: Caller = { name: "owner", role: "admin" }
