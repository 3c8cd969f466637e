import { Effect } from "effect"
import { transaction } from "../../../services/cronqueue.ts"
import { erase } from "../../../services/erasure/erase.ts"
import { holdings } from "../../../services/erasure/holdings.ts"
import { rowsForPage, toPage } from "../../../services/operations/views/page.ts"
import { describeTenants, findTenants } from "../../../services/tenants/find.ts"
import { setName } from "../../../services/tenants/names.ts"
import { TenantsApi } from "../api/tenants.ts"
import { CurrentCaller } from "../endpoint/access.ts"
import { audit } from "../endpoint/audit.ts"
import { asConflict, asInvalid, implement } from "../endpoint/implement.ts"

export const tenantsApi = implement(TenantsApi, {
  list: Effect.fnUntraced(function* ({ query }) {
    if (query.tenant !== undefined) return { items: yield* describeTenants(query.tenant), nextCursor: null }
    const found = yield* findTenants({ search: query.search, limit: rowsForPage(query), after: query.cursor })
    return toPage(found, query, ({ tenant }) => tenant)
  }),
  setName: Effect.fnUntraced(function* ({ params: { tenant }, payload: { name } }) {
    yield* transaction(Effect.andThen(setName(tenant, name), audit("tenant.name", tenant, { name })))
    return (yield* describeTenants([tenant]))[0]!
  }),
  holdings: ({ params }) => holdings(params.tenant),
  erase: ({ params }) =>
    Effect.flatMap(CurrentCaller, ({ name }) => erase(params.tenant, { by: name })).pipe(
      Effect.catchTags({ InvalidSetting: asInvalid, EraserFailed: asConflict }),
    ),
})
