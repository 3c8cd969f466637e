import { Effect, Struct } from "effect"
import { Cronqueue } from "../../../services/cronqueue.ts"
import { CurrentGrant } from "../../../services/grant.ts"
import { listAudit } from "../../../services/operations/audit.ts"
import { listBreakers, listWorkers } from "../../../services/operations/fleet.ts"
import { listJobTypes } from "../../../services/operations/job-types.ts"
import { countJobs, readChart, readOverview, suggestTenants } from "../../../services/operations/overview.ts"
import { readStandstill } from "../../../services/operations/status.ts"
import { SystemApi } from "../api/system.ts"
import { CurrentCaller } from "../endpoint/access.ts"
import { implement } from "../endpoint/implement.ts"
import { Mount } from "../endpoint/mount.ts"
import { mayCall } from "../endpoint/permission.ts"
import { liveEvents } from "./events.ts"
import { knownTypes } from "./new-jobs.ts"
import { unusedPacks } from "./packs.ts"
import { runPass, servedStatus } from "./pass.ts"

export const systemApi = implement(SystemApi, {
  session: Effect.fnUntraced(function* () {
    const { name, role, user, isLocal } = yield* CurrentCaller
    const grant = yield* CurrentGrant
    const { packs, endpoints } = yield* Mount
    const { settings } = yield* Cronqueue
    return {
      name,
      role: role === "cron" || role === "anonymous" ? ("read" as const) : role,
      routes: endpoints
        .filter((endpoint) => endpoint.path.startsWith("/api/v1/") && mayCall(role, grant, endpoint))
        .map(({ method, path }) => `${method} ${path.slice("/api/v1".length)}`),
      signedIn: !isLocal,
      user: user ?? null,
      packs: packs.map((pack) => pack.name),
      unusedPacks: yield* unusedPacks,
      zone: settings.zone,
    }
  }),
  status: ({ query }) =>
    // A section's data can have a row for each tenant, which the dashboard does not read.
    Effect.map(servedStatus, (status) =>
      query.brief ? Struct.assign(status, { sections: status.sections.map(Struct.assign({ data: null })) }) : status,
    ),
  standstill: () => readStandstill,
  overview: () => readOverview,
  counts: () => countJobs,
  chart: ({ query }) => readChart(query.range ?? "1h", query.type),
  types: () => knownTypes,
  jobTypes: () => listJobTypes,
  tenants: ({ query }) => suggestTenants(query.prefix ?? ""),
  workers: () => listWorkers,
  breakers: () => listBreakers,
  audit: ({ query }) => listAudit(query),
  events: () => liveEvents,
  tick: ({ payload }) => runPass(payload),
})
