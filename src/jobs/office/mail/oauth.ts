import { Context, Effect, Layer, Option, Redacted, Schema } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { readReply } from "../shared/reply.ts"
import { MailLoginRefused, MailServerDown } from "./errors.ts"

/** A request for tokens, by an application that is registered with the mail provider. */
export interface TokenRequest {
  readonly tokenUrl: string
  readonly clientId: string
  /** Absent for a public client. */
  readonly clientSecret?: string | undefined
  /** The form fields of a refresh-token or an authorization-code grant. */
  readonly grant: Readonly<Record<string, string>>
}

export interface OAuthTokens {
  readonly accessToken: Redacted.Redacted
  /** Microsoft replaces the refresh token at each use, and Google sends one only at consent. */
  readonly refreshToken: Redacted.Redacted | undefined
}

const TokenReply = Schema.fromJsonString(
  Schema.Struct({
    access_token: Schema.optional(Schema.String),
    refresh_token: Schema.optional(Schema.String),
    error: Schema.optional(Schema.String),
  }),
)

/** Gets access tokens for mail accounts. */
export class OAuth extends Context.Service<
  OAuth,
  {
    readonly tokens: (
      user: string,
      request: Redacted.Redacted<TokenRequest>,
    ) => Effect.Effect<OAuthTokens, MailServerDown | MailLoginRefused>
  }
>()("cronqueue/office/OAuth") {
  static readonly layer = Layer.effect(
    OAuth,
    Effect.map(HttpClient.HttpClient, (http) => ({
      tokens: Effect.fn("OAuth.tokens")(function* (user, secrets) {
        const app = Redacted.value(secrets)
        const server = new URL(app.tokenUrl).host
        const request = HttpClientRequest.post(app.tokenUrl, { acceptJson: true }).pipe(
          HttpClientRequest.bodyUrlParams({
            ...app.grant,
            client_id: app.clientId,
            client_secret: app.clientSecret,
          }),
        )
        const { status, body } = yield* readReply(http, request, {
          service: server,
          maxBytes: 256 * 1024,
          timeout: "30 seconds",
        }).pipe(
          Effect.mapError(
            (error) => new MailServerDown({ server, reason: error._tag === "NoReply" ? error.reason : "a huge reply" }),
          ),
        )
        const reply = Option.getOrUndefined(Schema.decodeUnknownOption(TokenReply)(new TextDecoder().decode(body)))
        if (status === 200 && reply?.access_token) {
          return {
            accessToken: Redacted.make(reply.access_token),
            refreshToken: reply.refresh_token ? Redacted.make(reply.refresh_token) : undefined,
          }
        }
        return yield* (status === 400 || status === 401) && reply?.error && reply.error !== "temporarily_unavailable"
          ? new MailLoginRefused({ server, user, reason: `OAuth: ${reply.error.slice(0, 60)}` })
          : new MailServerDown({ server, reason: `HTTP ${status} without a token` })
      }),
    })),
  )
}
