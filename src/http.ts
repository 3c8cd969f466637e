/** The HTTP API and the dashboard, to mount in a host's server, and the parts that a pack builds its endpoints from. */
export * as Http from "./programs/http/index.ts"
export { type Access, type Caller, CurrentCaller } from "./programs/http/access.ts"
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
export { apiGroup, BodyLimit, OpenTo, summary } from "./programs/http/api/group.ts"
export type { HttpOptions } from "./programs/http/app.ts"
export { audit } from "./programs/http/audit.ts"
export { ApiClient } from "./programs/http/client.ts"
export { type DashboardFiles, dashboardIn } from "./programs/http/dashboard.ts"
export { type ApiModule, asConflict, asInvalid, asNotFound, implement } from "./programs/http/implement.ts"
export { outliveRequest } from "./programs/http/mount.ts"
export { CannotListen } from "./programs/http/server.ts"
export { Pack } from "./programs/pack.ts"
export { Id, Instant, LocalizedText, Name } from "./services/operations/views/fields.ts"
export { idPageQuery, type Page, pageOf, pageQuery, rowsForPage, toPage } from "./services/operations/views/page.ts"
export { Telemetry } from "./programs/http/telemetry.ts"
export { timingInWords } from "./domain/schedules/words.ts"
