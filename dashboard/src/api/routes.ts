import type { Schema } from "effect"
import type { HttpApiGroup } from "effect/http-api"
import type { CompaniesApi } from "../../../src/jobs/office/companies/api.ts"
import type { InvoicesApi, NavApi } from "../../../src/jobs/office/nav/api.ts"
import type { PluginsApi } from "../../../src/jobs/plugins/api.ts"
import type { AlertsApi } from "../../../src/programs/http/api/alerts.ts"
import type { BatchesApi } from "../../../src/programs/http/api/batches.ts"
import type { ControlsApi } from "../../../src/programs/http/api/controls.ts"
import type { JobsApi } from "../../../src/programs/http/api/jobs.ts"
import type { NotificationsApi } from "../../../src/programs/http/api/notifications.ts"
import type { SchedulesApi } from "../../../src/programs/http/api/schedules.ts"
import type { SystemApi } from "../../../src/programs/http/api/system.ts"

// Types only: the compiler holds each request to the server's own definitions, and no server code is bundled.

type Endpoint = HttpApiGroup.Endpoints<
  | typeof AlertsApi
  | typeof BatchesApi
  | typeof CompaniesApi
  | typeof ControlsApi
  | typeof InvoicesApi
  | typeof JobsApi
  | typeof NavApi
  | typeof NotificationsApi
  | typeof PluginsApi
  | typeof SchedulesApi
  | typeof SystemApi
>

type Endpoints = {
  [E in Endpoint as E["path"] extends `/api/v1${infer Path}` ? `${E["method"]} ${Path}` : never]: E
}

/** A value as JSON carries it. */
type Wire<A> = unknown extends A
  ? A
  : A extends Date
    ? string
    : A extends Schema.Json
      ? A
      : { [K in keyof A]: Wire<A[K]> }

type Part<Name extends string, A> = [A] extends [never]
  ? unknown
  : object extends A
    ? { readonly [K in Name]?: Wire<A> }
    : { readonly [K in Name]: Wire<A> }

/** A method and a path, such as `GET /jobs/:id`. */
export type Route = keyof Endpoints

export type Input<R extends Route> = Part<"params", Endpoints[R]["~Params"]["Type"]> &
  Part<"query", Endpoints[R]["~Query"]["Type"]> &
  Part<"body", Endpoints[R]["~Payload"]["Type"]>

export type Answer<R extends Route> = Wire<Endpoints[R]["~Success"]["Type"]>

/** One row of a list. */
export type Item<R extends Route> =
  Answer<R> extends { readonly items: readonly (infer A)[] } | readonly (infer A)[] ? A : never
