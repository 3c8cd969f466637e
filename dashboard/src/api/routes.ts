import type { Redacted, Schema } from "effect"
import type { HttpApiGroup } from "effect/http-api"
import type { AlertsApi } from "../../../src/programs/http/api/alerts.ts"
import type { BatchesApi } from "../../../src/programs/http/api/batches.ts"
import type { ControlsApi } from "../../../src/programs/http/api/controls.ts"
import type { DoctorApi } from "../../../src/programs/http/api/doctor.ts"
import type { JobsApi } from "../../../src/programs/http/api/jobs.ts"
import type { NotificationsApi } from "../../../src/programs/http/api/notifications.ts"
import type { GroupsApi, RecipientsApi } from "../../../src/programs/http/api/people.ts"
import type { SchedulesApi } from "../../../src/programs/http/api/schedules.ts"
import type { SignInApi } from "../../../src/programs/http/api/sign-in.ts"
import type { SystemApi } from "../../../src/programs/http/api/system.ts"
import type { TenantsApi } from "../../../src/programs/http/api/tenants.ts"
import type { UsersApi } from "../../../src/programs/http/api/users.ts"
import type { WorkflowsApi } from "../../../src/programs/http/api/workflows.ts"

// Types only: the compiler holds each request to the server's own definitions, and no server code is bundled.

/** The API groups of packs. Each section adds those that it calls, with `declare module`. */
export interface PackApis {}

type Endpoint = HttpApiGroup.Endpoints<
  | PackApis[keyof PackApis]
  | typeof AlertsApi
  | typeof BatchesApi
  | typeof ControlsApi
  | typeof DoctorApi
  | typeof GroupsApi
  | typeof JobsApi
  | typeof NotificationsApi
  | typeof RecipientsApi
  | typeof SchedulesApi
  | typeof SignInApi
  | typeof SystemApi
  | typeof UsersApi
  | typeof TenantsApi
  | typeof WorkflowsApi
>

type Endpoints = {
  [E in Endpoint as E["path"] extends `/api/v1${infer Path}` ? `${E["method"]} ${Path}` : never]: E
}

/** A value as JSON carries it. */
type Wire<A> = unknown extends A
  ? A
  : A extends Date | Redacted.Redacted
    ? string
    : A extends Schema.Json | Uint8Array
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
