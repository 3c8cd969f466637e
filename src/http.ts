// `cronqueue/http`: the API and the dashboard, and the parts that endpoints of your own are built from.

/** Serves the API and the dashboard, inside a host's server or in one of their own. */
export * as Http from "./programs/http/server.ts"
export type { Access, Caller } from "./programs/http/endpoint/access.ts"
export type { HttpOptions } from "./programs/http/app.ts"
export { ApiClient } from "./programs/http/client.ts"
export { type DashboardFiles, dashboardIn } from "./programs/http/dashboard.ts"
export { CannotListen } from "./programs/http/cannot-listen.ts"
export { Telemetry } from "./programs/http/telemetry.ts"

export {
  type ApiError,
  Conflict,
  Forbidden,
  InternalError,
  InvalidRequest,
  NotFound,
  TooLarge,
  Unauthorized,
  Unavailable,
} from "./programs/http/api/errors.ts"
export { apiGroup, BodyLimit, type Guard, summary } from "./programs/http/api/group.ts"
export { scope, type ScopeKind, type ScopeOptions } from "./programs/http/api/scope.ts"
export { audit } from "./programs/http/endpoint/audit.ts"
export { type ApiModule, asConflict, asInvalid, asNotFound, implement } from "./programs/http/endpoint/implement.ts"
export { type Mount, outliveRequest } from "./programs/http/endpoint/mount.ts"
export { Pack } from "./programs/pack.ts"
export { Id, Instant, Name } from "./services/operations/views/fields.ts"
export { idPageQuery, pageOf, pageQuery, rowsForPage, toPage } from "./services/operations/views/page.ts"
