import { Effect } from "effect"
import { Cronqueue, transaction } from "../../../services/cronqueue.ts"
import { listSwitches } from "../../../services/operations/fleet.ts"
import type { PauseInfo } from "../../../services/operations/views/overview.ts"
import { pageByName } from "../../../services/operations/views/page.ts"
import * as Rights from "../../../services/rights.ts"
import * as Switches from "../../../services/switches.ts"
import * as Tenants from "../../../services/queue/claim/weights.ts"
import { suggest } from "../../../domain/suggest.ts"
import { ControlsApi } from "../api/controls.ts"
import { NotFound } from "../api/errors.ts"
import { audit } from "../endpoint/audit.ts"
import { asInvalid, implement } from "../endpoint/implement.ts"
import { onlyAdministrators } from "../endpoint/permission.ts"

/** Turning a mistyped switch would report success and stop nothing. */
const requireKnownSwitch = Effect.fnUntraced(function* (name: string) {
  const { sql } = yield* Cronqueue
  const rows = yield* sql<{ name: string }>`
    select name from cronqueue.switch union select switch from cronqueue.job_type where switch is not null order by name`
  const known = rows.map((row) => row.name)
  if (!known.includes(name)) yield* new NotFound({ message: `There is no switch "${name}". ${suggest(name, known)}` })
})

const targetOf = ({ kind, name }: Pick<PauseInfo, "kind" | "name">) =>
  kind === "type" ? { type: name } : { tenant: name }

/** A type's pause holds every tenant's jobs, so it is for administrators. */
const requireOwnTenant = Effect.fnUntraced(function* ({ kind, name }: Pick<PauseInfo, "kind" | "name">) {
  if (yield* Rights.allows(kind === "tenant" ? name : null)) return
  yield* kind === "tenant" ? new NotFound({ message: `There is no tenant "${name}".` }) : onlyAdministrators()
})

const changePause =
  (verb: "pause" | "resume") =>
  ({ params }: { readonly params: Pick<PauseInfo, "kind" | "name"> }) =>
    requireOwnTenant(params).pipe(
      Effect.andThen(Switches[verb](targetOf(params))),
      Effect.andThen(audit(`${params.kind}.${verb}`, params.name)),
      transaction,
    )

export const controlsApi = implement(ControlsApi, {
  switches: () => listSwitches,
  setSwitch: Effect.fnUntraced(function* ({ params: { name }, payload: { on } }) {
    yield* requireKnownSwitch(name)
    yield* transaction(Effect.andThen(Switches.set(name, on), audit("switch.set", name, { on })))
    return (yield* listSwitches).find((item) => item.name === name)!
  }),
  pauses: () =>
    Effect.flatMap(
      Switches.pauses,
      Effect.filter(({ kind, name }) => (kind === "type" ? Effect.succeed(true) : Rights.allows(name))),
    ),
  pause: changePause("pause"),
  resume: changePause("resume"),
  weights: ({ query }) => Effect.map(Tenants.weights, (all) => pageByName(all, query, ({ tenant }) => tenant)),
  setWeight: ({ params: { tenant }, payload: { weight } }) =>
    Tenants.setWeight(tenant, weight).pipe(
      Effect.andThen(audit("weight.set", tenant, { weight })),
      transaction,
      Effect.as({ tenant, weight }),
      Effect.catchTag("InvalidSetting", asInvalid),
    ),
})
