import { Effect, type FileSystem, Layer, type Path } from "effect"
import type { Etag, HttpPlatform, HttpRouter } from "effect/http"
import { HttpApi, HttpApiBuilder, type HttpApiEndpoint, type HttpApiGroup } from "effect/http-api"
import type { SqlError } from "effect/sql/SqlError"
import type { Text } from "../../../domain/text.ts"
import { type ApiError, Conflict, InvalidRequest, NotFound } from "../api/errors.ts"
import type { Guard } from "../api/group.ts"

type RouterServices =
  | HttpRouter.HttpRouter
  | Guard
  | Etag.Generator
  | HttpPlatform.HttpPlatform
  | FileSystem.FileSystem
  | Path.Path

/** A group of endpoints with its handlers, which need the services `R`. */
export interface ApiModule<out R = never> {
  readonly group: HttpApiGroup.Constraint
  readonly routes: Layer.Layer<never, never, R | RouterServices>
}

/** The services that a module's handlers need. */
export type NeedsOf<Module> = Module extends ApiModule<infer R> ? R : never

type Handlers<Group extends HttpApiGroup.Constraint> = {
  readonly [Name in keyof Group["endpoints"]]: HttpApiEndpoint.Handler<
    Group["endpoints"][Name],
    ApiError | SqlError,
    unknown
  >
}

type ServicesOf<Handler> = Handler extends (request: never) => Effect.Effect<unknown, unknown, infer R>
  ? Exclude<R, HttpRouter.Provided>
  : never

/** Gives each endpoint of a group its handler. A handler may fail with any `ApiError`, or with `SqlError`. */
export const implement = <Group extends HttpApiGroup.Constraint, const All extends Handlers<Group>>(
  group: Group,
  handlers: All,
): ApiModule<ServicesOf<All[keyof All]>> => {
  // The signature above has checked the handlers, in a form that the builder's own types cannot follow.
  const api = HttpApi.make("cronqueue").add(group as HttpApiGroup.Constraint as HttpApiGroup.HttpApiGroup<string>)
  const built = HttpApiBuilder.group(api, group.identifier, (builder) => builder.handleAll(handlers as {}))
  return { group, routes: Layer.provide(HttpApiBuilder.layer(api), built) }
}

type HasMessage = { readonly message: string; readonly localized?: Text | undefined }

const wordsOf = ({ message, localized }: HasMessage) => (localized === undefined ? { message } : { message, localized })

/** Answers 400 with an error's own `message` and `localized`: `Effect.catchTag("InvalidJob", asInvalid)`. */
export const asInvalid = (error: HasMessage) => Effect.fail(new InvalidRequest(wordsOf(error)))

/** Answers 404 with an error's own message. */
export const asNotFound = (error: HasMessage) => Effect.fail(new NotFound(wordsOf(error)))

/** Answers 409 with an error's own message. */
export const asConflict = (error: HasMessage) => Effect.fail(new Conflict(wordsOf(error)))
