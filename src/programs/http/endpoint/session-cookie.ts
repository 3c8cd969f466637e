import { Effect, Redacted } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { lifetimes } from "../../../services/people/credentials.ts"
import { Mount } from "./mount.ts"
import { sessionCookie } from "./origin.ts"

/** An empty answer that gives the browser a session or, with none, takes its cookie away. */
export const answerWithSession = Effect.fnUntraced(function* (session: Redacted.Redacted | undefined) {
  const { path } = yield* Mount
  const { headers } = yield* HttpServerRequest.HttpServerRequest
  return HttpServerResponse.setCookieUnsafe(
    HttpServerResponse.empty(),
    sessionCookie,
    session ? Redacted.value(session) : "",
    {
      path: path || "/",
      httpOnly: true,
      sameSite: "strict",
      // TLS ends at a proxy, so only these tell how the browser came.
      secure: headers["origin"]?.startsWith("https:") || headers["x-forwarded-proto"] === "https",
      maxAge: session ? lifetimes.session : 0,
    },
  )
})
