import { Context } from "effect"
import type { HttpApiEndpoint } from "effect/http-api"

/**
 * Whose data an endpoint deals in, which decides who may call it besides administrators and the shared tokens.
 *
 * - `tenants`: users may. Its handler keeps to the caller's tenants, with `Rights`.
 * - `shared`: users may, because it has no tenant's data.
 * - `admin`: nobody else. An endpoint that declares no scope is treated in this way.
 * - `public`: anyone, with no credential. Its handler starts with rights to no tenant.
 */
export type ScopeKind = "tenants" | "shared" | "admin" | "public"

/** What a user needs to call an endpoint whose scope is `tenants` or `shared`. */
export interface ScopeOptions {
  /** The least role. Default: `viewer` for GET, and `operator` for every other method. */
  readonly role?: "operator" | "viewer" | undefined
  /** An entitlement. */
  readonly feature?: string | undefined
}

/** The annotation that `scope` makes. */
class DeclaredScope extends Context.Service<DeclaredScope, ScopeOptions & { readonly kind: ScopeKind }>()(
  "cronqueue/DeclaredScope",
) {}

/** Says who may call an endpoint: `endpoint.annotateMerge(scope("tenants"))`. */
export const scope = (kind: ScopeKind, options: ScopeOptions = {}): Context.Context<never> =>
  Context.make(DeclaredScope, { kind, ...options })

export type Endpoint = Pick<HttpApiEndpoint.Top, "annotations" | "method" | "path">

/** An endpoint's scope with its defaults filled in, or undefined if it declares none. */
export const scopeOf = ({ annotations, method }: Omit<Endpoint, "path">) => {
  const declared = Context.getOrUndefined(annotations, DeclaredScope)
  return declared && { ...declared, role: declared.role ?? (method === "GET" ? "viewer" : "operator") }
}

/** Whether users may call an endpoint, if their role and features are enough. */
export const isForUsers = (endpoint: Omit<Endpoint, "path">) => {
  const kind = scopeOf(endpoint)?.kind
  return kind === "tenants" || kind === "shared"
}

/** The features that these endpoints' scopes ask for. */
export const featuresAskedBy = (endpoints: ReadonlyArray<Endpoint>) => [
  ...new Set(endpoints.flatMap((endpoint) => scopeOf(endpoint)?.feature ?? [])),
]
