import { Effect, Stream } from "effect"
import type { SqlClient } from "effect/sql"
import { asConflict, asInvalid, asNotFound, audit, implement } from "../../../http.ts"
import { companyId } from "../companies/company-id.ts"
import { HandOverApi } from "../companies/hand-over-api.ts"
import { archiveOf } from "./archive.ts"
import { contentsOf } from "./contents.ts"
import { prepare, preparedFile, preparedFor } from "./prepared.ts"

export const handOverApi = implement(HandOverApi, {
  export: Effect.fnUntraced(function* ({ params, query }) {
    const contents = yield* contentsOf(params.company, query).pipe(
      Effect.catchTags({ CompanyNotFound: asNotFound, PeriodReversed: asInvalid }),
    )
    return Stream.provideContext(archiveOf(contents, query.language), yield* Effect.context<SqlClient.SqlClient>())
  }),
  prepare: Effect.fnUntraced(function* ({ params, payload }) {
    const company = yield* companyId(params.company)
    const prepared = yield* prepare(company, payload).pipe(
      Effect.catchTags({
        CompanyNotFound: asNotFound,
        PeriodReversed: asInvalid,
        InvalidJob: asInvalid,
        HandOverNotReady: asConflict,
      }),
    )
    yield* audit("company.hand_over", company, payload)
    return prepared
  }),
  prepared: ({ params }) => preparedFor(params.company).pipe(Effect.catchTag("CompanyNotFound", asNotFound)),
  preparedFile: ({ params }) =>
    preparedFile(params.company).pipe(Effect.catchTags({ CompanyNotFound: asNotFound, HandOverNotReady: asConflict })),
})
