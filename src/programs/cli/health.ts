import { Effect, Schema } from "effect"
import { Command } from "effect/cli"
import { FetchHttpClient, HttpClient, HttpClientResponse } from "effect/http"
import { serverUrl } from "./host/settings.ts"
import { CommandFailed } from "./kit/errors.ts"
import { numberFlag, optional, textFlag } from "./kit/flags.ts"
import { print } from "./kit/output.ts"

const Refusal = Schema.Struct({ message: Schema.String })

export const health = Command.make(
  "health",
  {
    host: optional(textFlag("host", "The address that serve listens on (CRONQUEUE_HOST); default 127.0.0.1")),
    port: optional(numberFlag("port", "Its port (CRONQUEUE_PORT); default 4280", 1, 65_535)),
  },
  Effect.fnUntraced(function* (flags) {
    const url = yield* serverUrl(flags)
    const response = yield* HttpClient.get(`${url}/readyz`).pipe(
      Effect.timeout("4 seconds"),
      Effect.provide(FetchHttpClient.layer),
      Effect.mapError(
        () => new CommandFailed({ message: `Nothing answers at ${url}. Start serve, or give its --host and --port.` }),
      ),
    )
    if (response.status !== 200) {
      const { message } = yield* HttpClientResponse.schemaBodyJson(Refusal)(response).pipe(
        Effect.orElseSucceed(() => ({ message: `/readyz answered ${response.status}.` })),
      )
      return yield* new CommandFailed({ message: `${url} is not ready. ${message}` })
    }
    yield* print({ url }, () => `${url} is ready.`)
  }),
).pipe(
  Command.withDescription("Ask a running serve whether it is ready. Exits 1 when it is not, and opens no database."),
)
