import { Context } from "effect"
import type { NonEmptyReadonlyArray } from "effect/Array"
import { HttpApi, type HttpApiEndpoint, HttpApiGroup, HttpApiMiddleware, OpenApi } from "effect/http-api"
import { apiErrors } from "./errors.ts"
import { scopeOf } from "./scope.ts"

/** Who may call an endpoint: anyone, the cron secret's holder, either token's, or the admin token's. */
export type Audience = "public" | "cron" | "read" | "admin"

/** Annotates an endpoint with the shared token that opens it. Without it, GET needs the read token and all else the admin token. */
export class OpenTo extends Context.Service<OpenTo, Audience>()("cronqueue/OpenTo") {}

/** Annotates an endpoint with the most bytes that its body may have. The default leaves room for a 1 MB payload. */
export const BodyLimit = Context.Reference<number>("cronqueue/BodyLimit", { defaultValue: () => 2 * 1024 * 1024 })

/**
 * Annotates an endpoint that only stores the `payload` fields of its body, so that their numbers can keep every digit.
 * Other endpoints refuse a number that is too long for JavaScript.
 */
export const ExactPayloads = Context.Reference<boolean>("cronqueue/ExactPayloads", { defaultValue: () => false })

/** Annotates an endpoint with the field of its body that lists jobs. Its handler reads them with `readJobs`. */
export const JobList = Context.Reference<string | undefined>("cronqueue/JobList", { defaultValue: () => undefined })

/** Runs around every endpoint: decides who gets in, limits the body, and words the errors. */
export class Guard extends HttpApiMiddleware.Service<Guard>()("cronqueue/Guard", { error: apiErrors }) {}

export const audienceOf = (endpoint: Pick<HttpApiEndpoint.Top, "annotations" | "method">): Audience =>
  scopeOf(endpoint)?.kind === "public"
    ? "public"
    : Context.getOrElse(endpoint.annotations, OpenTo, () => (endpoint.method === "GET" ? "read" : "admin"))

/** An endpoint's line in the OpenAPI document: `endpoint.annotateMerge(summary("Lists jobs"))`. */
export const summary = (text: string) => OpenApi.annotations({ summary: text })

/**
 * A group of endpoints under `/api/v1`, behind the tokens.
 *
 * A field that an endpoint does not know is refused, because a mistyped filter would otherwise match everything.
 */
export const apiGroup = <
  const Id extends string,
  const Endpoints extends NonEmptyReadonlyArray<HttpApiEndpoint.Constraint>,
>(
  name: Id,
  ...endpoints: Endpoints
) =>
  HttpApiGroup.make(name)
    .add(...endpoints)
    .prefix("/api/v1")
    .middleware(Guard)
    .annotate(HttpApi.PayloadParseOptions, { onExcessProperty: "error" })
    .annotate(HttpApi.QueryParseOptions, { onExcessProperty: "error" })
