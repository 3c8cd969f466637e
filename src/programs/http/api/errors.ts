import { Schema } from "effect"
import { LocalizedText } from "../../../services/operations/views/fields.ts"

const fields = {
  message: Schema.String,
  /** The message by locale, where it has been translated. */
  localized: Schema.optionalKey(LocalizedText),
}

/** 400: the request is wrong as it stands. Nothing was changed. */
export class InvalidRequest extends Schema.TaggedError<InvalidRequest>()("InvalidRequest", fields, {
  httpApiStatus: 400,
}) {}

/** 401: the route needs a credential, and the request has none or a wrong one. */
export class Unauthorized extends Schema.TaggedError<Unauthorized>()("Unauthorized", fields, { httpApiStatus: 401 }) {}

/** 403: the caller may not do this. */
export class Forbidden extends Schema.TaggedError<Forbidden>()("Forbidden", fields, { httpApiStatus: 403 }) {}

/** 404: what the request names does not exist. */
export class NotFound extends Schema.TaggedError<NotFound>()("NotFound", fields, { httpApiStatus: 404 }) {}

/** 409: it exists, but its state does not allow this. */
export class Conflict extends Schema.TaggedError<Conflict>()("Conflict", fields, { httpApiStatus: 409 }) {}

/** 413: the body is past the route's limit. */
export class TooLarge extends Schema.TaggedError<TooLarge>()("TooLarge", fields, { httpApiStatus: 413 }) {}

/** 429: too many passwords have been tried. Only the routes that check one answer with it. */
export class TooManyRequests extends Schema.TaggedError<TooManyRequests>()("TooManyRequests", fields, {
  httpApiStatus: 429,
}) {}

/** 500: a fault in the server, whose log has the cause. */
export class InternalError extends Schema.TaggedError<InternalError>()("InternalError", fields, {
  httpApiStatus: 500,
}) {}

/** 503: the database did not answer. Trying again may help. */
export class Unavailable extends Schema.TaggedError<Unavailable>()("Unavailable", fields, { httpApiStatus: 503 }) {}

export const apiErrors = [
  InvalidRequest,
  Unauthorized,
  Forbidden,
  NotFound,
  Conflict,
  TooLarge,
  InternalError,
  Unavailable,
] as const

/** What any endpoint can fail with. On the wire it is `{ _tag, message, localized? }`. */
export type ApiError = InstanceType<(typeof apiErrors)[number]>
