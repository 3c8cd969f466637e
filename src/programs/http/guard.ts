import { ByteSize, Cause, Context, Effect, Layer, Predicate } from "effect"
import { HttpIncomingMessage, HttpServerError, HttpServerRequest } from "effect/http"
import { HttpApiError } from "effect/http-api"
import { isSqlError, type SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../../services/cronqueue.ts"
import { explainFailure } from "../../services/database/explain.ts"
import { CurrentGrant } from "../../services/grant.ts"
import { InternalError, InvalidRequest, TooLarge, Unavailable } from "./api/errors.ts"
import { BodyLimit, Guard } from "./api/group.ts"
import type { RequestConnections } from "./connections.ts"
import { CurrentCaller } from "./endpoint/access.ts"
import { admit, type Gate, Readmit } from "./endpoint/admit.ts"
import { describeIssues } from "./endpoint/issues.ts"
import { makeBodyTurns, withCheckedBody, withExactNumbers } from "./json-body.ts"

const unexpected = (cause: unknown) =>
  Effect.andThen(
    Effect.logError("A request failed", cause),
    new InternalError({ message: "The request failed inside the server. Its log has the cause." }),
  )

const explainSqlError = (error: SqlError): Effect.Effect<never, InternalError | InvalidRequest | Unavailable> => {
  const { cause } = error.reason
  const state = Predicate.hasProperty(cause, "code") ? String(cause.code) : ""
  // Class 22 is a value that PostgreSQL cannot take, such as NUL in text.
  if (state.startsWith("22") && cause instanceof Error) {
    return Effect.fail(
      new InvalidRequest({ message: `The database cannot take a value in this request: ${cause.message}.` }),
    )
  }
  if (/^(23|42)/.test(state)) return unexpected(error)
  return Effect.andThen(
    Effect.logWarning("The database did not complete a request", error),
    new Unavailable({ message: explainFailure(error) }),
  )
}

const tooLarge = (limit: number) =>
  new TooLarge({ message: `The request's body is over this route's limit of ${limit} bytes. Send less at a time.` })

const wrongContentType = Effect.suspend(
  () => new InvalidRequest({ message: "This route does not take that Content-Type. For JSON, send application/json." }),
)

const explain = <E>(cause: Cause.Cause<E>, bodyLimit: number) => {
  if (Cause.hasInterruptsOnly(cause)) return Effect.failCause(cause)
  const error = Cause.squash(cause)
  if (isSqlError(error)) return explainSqlError(error)
  if (HttpApiError.HttpApiSchemaError.is(error)) {
    const inResponse = error.kind === "Body" || error.kind === "ResponseHeaders"
    return inResponse
      ? unexpected(error.cause)
      : Effect.fail(new InvalidRequest({ message: describeIssues(error.cause) }))
  }
  // A body of undeclared length is cut off while it is read.
  if (HttpServerError.isHttpServerError(error) && error.reason._tag === "RequestParseError") {
    return Effect.fail(tooLarge(bodyLimit))
  }
  return Cause.hasFails(cause) ? Effect.failCause(cause) : unexpected(cause)
}

export const guardLayer = (gate: Gate, connections: RequestConnections, turns = makeBodyTurns()) =>
  Layer.succeed(Guard, (handle, { endpoint }) =>
    Effect.gen(function* () {
      const request = yield* HttpServerRequest.HttpServerRequest
      const admission = Effect.provideService(admit(gate, request, endpoint), Cronqueue, connections.forCredentials)
      const { caller, grant } = yield* Effect.catchTag(admission, "SqlError", explainSqlError)
      // Only the engine's own ways in can end while an answer lasts. A host is asked once for each request.
      const readmit = caller.user !== undefined || caller.isLocal ? admission : Effect.succeed({ grant })
      const limit = Context.get(endpoint.annotations, BodyLimit)
      if (Number(request.headers["content-length"]) > limit) return yield* tooLarge(limit)
      const checked = withCheckedBody(handle, endpoint, turns)
      const response = yield* checked.pipe(
        turns.toRead(Number(request.headers["content-length"] ?? limit)),
        Effect.provideContext(connections.servicesFor(endpoint)),
        Effect.provideService(CurrentCaller, caller),
        Effect.provideService(CurrentGrant, grant),
        Effect.provideService(Readmit, readmit),
        Effect.provideService(HttpIncomingMessage.MaxBodySize, ByteSize.bytes(limit)),
        Effect.catchCause(
          (cause): Effect.Effect<never, Effect.Error<ReturnType<typeof explain<Effect.Error<typeof checked>>>>> =>
            explain(cause, limit),
        ),
      )
      return response.status === 415 ? yield* wrongContentType : withExactNumbers(response)
    }),
  )
