import { Engine } from "cronqueue"
import { Http } from "cronqueue/http"
import { Effect, Layer, Schema } from "effect"
import { HttpRouter, HttpServerRequest, HttpServerResponse } from "effect/http"
import { Billing, signUp } from "./billing.ts"

const SignUp = HttpRouter.add(
  "POST",
  "/customers",
  HttpServerRequest.schemaBodyJson(Schema.Struct({ email: Schema.String })).pipe(
    Effect.flatMap(({ email }) => signUp(email)),
    Effect.as(HttpServerResponse.empty({ status: 201 })),
    Effect.catchReason("SqlError", "UniqueViolation", () => Effect.succeed(HttpServerResponse.empty({ status: 409 }))),
  ),
)

/** The service's own route, the queue's API and dashboard, and the engine. It needs a server, a database and a Mailer. */
export const Server = HttpRouter.serve(Layer.merge(SignUp, Http.routes({ path: "/queue" }))).pipe(
  Layer.provide(Engine.layer(Billing)),
)
