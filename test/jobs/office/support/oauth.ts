import { Effect } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { serveOnLoopback } from "../../../../src/jobs/office/shared/loopback.ts"

/** A token endpoint that, like Microsoft's, replaces the refresh token at each use. The first is `refresh-0`. */
export const startTokenServer = Effect.fnUntraced(function* (accessToken: string) {
  const forms: Array<URLSearchParams> = []
  const state = { generation: 0 }
  const origin = yield* serveOnLoopback(
    Effect.gen(function* () {
      const form = new URLSearchParams(yield* (yield* HttpServerRequest.HttpServerRequest).text)
      forms.push(form)
      return form.get("refresh_token") === `refresh-${state.generation}` || form.get("code") === "granted"
        ? HttpServerResponse.jsonUnsafe({ access_token: accessToken, refresh_token: `refresh-${++state.generation}` })
        : HttpServerResponse.jsonUnsafe({ error: "invalid_grant" }, { status: 400 })
    }),
  )
  return { tokenUrl: `${origin}/token`, forms, state }
})
