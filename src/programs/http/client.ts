import { Context, Effect, Layer, type Redacted } from "effect"
import { FetchHttpClient, HttpClient, HttpClientRequest } from "effect/http"
import { HttpApiClient, type HttpApiGroup } from "effect/http-api"
import { actorHeader } from "./endpoint/access.ts"

/** The way to the API: `ApiClient.remote` over HTTP, or `Http.inProcess` with no socket. */
export class ApiClient extends Context.Service<ApiClient, HttpClient.HttpClient>()("cronqueue/ApiClient") {
  /** A typed client of one group of endpoints. */
  static readonly for = <Group extends HttpApiGroup.Constraint>(group: Group) =>
    Effect.flatMap(ApiClient, (http) =>
      Effect.provideService(HttpApiClient.fromGroup(group), HttpClient.HttpClient, http),
    )

  /** Calls a server. `url` ends with the path that the API is mounted under; `actor` is a name for the audit log. */
  static readonly remote = (options: {
    readonly url: string
    readonly token?: Redacted.Redacted<string> | undefined
    readonly actor?: string | undefined
  }): Layer.Layer<ApiClient> =>
    Layer.effect(
      ApiClient,
      Effect.map(
        HttpClient.HttpClient,
        HttpClient.mapRequest((request) => {
          const addressed = HttpClientRequest.prependUrl(request, options.url)
          const named = options.actor
            ? HttpClientRequest.setHeader(addressed, actorHeader, encodeURIComponent(options.actor))
            : addressed
          return options.token ? HttpClientRequest.bearerToken(named, options.token) : named
        }),
      ),
    ).pipe(Layer.provide(FetchHttpClient.layer))
}
