import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { BatchNotFound } from "../../../domain/errors.ts"
import { type Batch, hasOthersItems } from "../../../services/batches/batch.ts"
import * as Batches from "../../../services/batches/batches.ts"
import { type Cronqueue, transaction } from "../../../services/cronqueue.ts"
import { idRange, toPage } from "../../../services/operations/views/page.ts"
import { BatchesApi } from "../api/batches.ts"
import { Conflict } from "../api/errors.ts"
import { audit } from "../endpoint/audit.ts"
import { asNotFound, implement } from "../endpoint/implement.ts"
import { onlyAdministrators } from "../endpoint/permission.ts"
import { asInvalidItem, readJobs, requireKnownTypes, toRequest } from "./new-jobs.ts"

/** `obstacle` says why the batch, as it is, cannot take the action. */
const act =
  (
    action: string,
    apply: (id: number) => Effect.Effect<Batch, BatchNotFound | SqlError, Cronqueue>,
    obstacle: (batch: Batch) => string | false,
  ) =>
  ({ params: { id } }: { readonly params: { readonly id: number } }) =>
    Effect.gen(function* () {
      const batch = yield* Batches.get(id)
      if (yield* hasOthersItems(id)) return yield* onlyAdministrators()
      const problem = obstacle(batch)
      if (problem) return yield* new Conflict({ message: `Batch ${id} ${problem}.` })
      return yield* transaction(Effect.tap(apply(id), audit(action, `batch ${id}`, { id, name: batch.name })))
    }).pipe(Effect.catchTag("BatchNotFound", asNotFound))

export const batchesApi = implement(BatchesApi, {
  list: ({ query }) =>
    Effect.map(Batches.list({ state: query.state, ...idRange(query) }), (rows) => toPage(rows, query, ({ id }) => id)),
  get: ({ params }) => Batches.get(params.id).pipe(Effect.catchTag("BatchNotFound", asNotFound)),
  create: Effect.fnUntraced(function* ({ payload: { items = [], followUp, ...options } }) {
    yield* requireKnownTypes(followUp ? [followUp] : [])
    return yield* Batches.create({
      ...options,
      items: yield* readJobs("items", items),
      followUp: followUp && toRequest(followUp),
    }).pipe(
      Effect.tap(({ id, name, total }) => audit("batch.create", `batch ${id}`, { id, name, total })),
      transaction,
      Effect.catchTag("InvalidJob", asInvalidItem),
    )
  }),
  close: act("batch.close", Batches.close, ({ state }) => state !== "open" && "is already closed"),
  cancel: act(
    "batch.cancel",
    Batches.cancel,
    ({ state, finishedAt }) => finishedAt !== null && `has already ended as ${state}`,
  ),
  retry: act("batch.retry", Batches.retry, ({ failed }) => failed === 0 && "has no failed items to retry"),
})
