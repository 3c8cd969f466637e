import { Context, Effect, Layer, Option, Redacted, Schema } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { readReply } from "../shared/reply.ts"
import { MailLoginRefused, MailServerDown } from "./errors.ts"

/** An application registered with the mail provider. */
export interface OAuthApp {
  readonly tokenUrl: string
  readonly clientId: string
  /** Absent for a public client. */
  readonly clientSecret?: Redacted.Redacted | undefined
}

export interface OAuthTokens {
  readonly accessToken: Redacted.Redacted
  readonly expiresInSeconds: number
  /** Microsoft replaces the refresh token at each use, and Google sends one only at consent. */
  readonly refreshToken: Redacted.Redacted | undefined
}

const TokenReply = Schema.fromJsonString(
  Schema.Struct({
    access_token: Schema.optional(Schema.String),
    refresh_token: Schema.optional(Schema.String),
    expires_in: Schema.optional(Schema.Union([Schema.Finite, Schema.FiniteFromString])),
    error: Schema.optional(Schema.String),
  }),
)

/** Gets access tokens for mail accounts. */
export class OAuth extends Context.Service<
  OAuth,
  {
    /** `grant` holds the form fields of a refresh-token or an authorization-code grant. */
    readonly tokens: (
      app: OAuthApp,
      user: string,
      grant: Redacted.Redacted<Readonly<Record<string, string>>>,
    ) => Effect.Effect<OAuthTokens, MailServerDown | MailLoginRefused>
  }
>()("cronqueue/office/OAuth") {
  static readonly layer = Layer.effect(
    OAuth,
    Effect.map(HttpClient.HttpClient, (http) => ({
      tokens: Effect.fn("OAuth.tokens")(function* (app, user, grant) {
        const server = new URL(app.tokenUrl).host
        const request = HttpClientRequest.post(app.tokenUrl, { acceptJson: true }).pipe(
          HttpClientRequest.bodyUrlParams({
            ...Redacted.value(grant),
            client_id: app.clientId,
            client_secret: app.clientSecret && Redacted.value(app.clientSecret),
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
            expiresInSeconds: reply.expires_in ?? 0,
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
