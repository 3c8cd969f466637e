import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Name } from "../../../services/operations/views/fields.ts"
import { TooManyRequests } from "./errors.ts"
import { apiGroup, BodyLimit, summary } from "./group.ts"
import { scope } from "./scope.ts"

const Secret = Schema.RedactedFromValue(Schema.String)

/** Anyone may call these, so they read little. */
const smallBody = 8192

export const SignInApi = apiGroup(
  "signIn",
  HttpApiEndpoint.get("ways", "/sign-in", {
    success: Schema.Struct({ password: Schema.Boolean, token: Schema.Boolean, host: Schema.Boolean }),
  })
    .annotateMerge(scope("public"))
    .annotateMerge(summary("Say whether people get in by password, by a shared token, or by the host's own sign-in")),
  HttpApiEndpoint.post("start", "/session", {
    payload: Schema.Struct({ name: Name, password: Secret }),
    error: TooManyRequests,
  })
    .annotate(BodyLimit, smallBody)
    .annotateMerge(scope("public"))
    .annotateMerge(summary("Sign in. The session comes as a cookie")),
  HttpApiEndpoint.delete("end", "/session")
    .annotateMerge(scope("public"))
    .annotateMerge(summary("Sign out: end the cookie's session")),
  HttpApiEndpoint.put("changePassword", "/session/password", {
    payload: Schema.Struct({ current: Secret, password: Secret }),
    error: TooManyRequests,
  })
    .annotateMerge(scope("shared", { role: "viewer" }))
    .annotateMerge(summary("Change the caller's own password, which ends her other sessions")),
  HttpApiEndpoint.post("checkLink", "/password-link/check", {
    payload: Schema.Struct({ secret: Secret }),
    success: Schema.Struct({ name: Schema.String }),
  })
    .annotate(BodyLimit, smallBody)
    .annotateMerge(scope("public"))
    .annotateMerge(summary("Say whom a one-time link is for, without using it up")),
  HttpApiEndpoint.post("redeemLink", "/password-link/redeem", {
    payload: Schema.Struct({ secret: Secret, password: Secret }),
  })
    .annotate(BodyLimit, smallBody)
    .annotateMerge(scope("public"))
    .annotateMerge(summary("Set a password with a one-time link's secret, and sign in")),
)
