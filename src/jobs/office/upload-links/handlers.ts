import { Effect } from "effect"
import type { HttpServerRequest } from "effect/http"
import { asInvalid, asNotFound, audit, implement, rowsForPage, toPage } from "../../../http.ts"
import { Rights } from "../../../index.ts"
import { companyId, companyIdOf } from "../companies/company-id.ts"
import { emptyFile } from "../documents/handlers.ts"
import { refreshSources } from "../shared/global-schedule.ts"
import { linkLimits, UploadLinksApi } from "./api.ts"
import { addLink, closeLink, handIn, listLinks, openLink } from "./links.ts"

const tokenOf = ({ headers }: HttpServerRequest.HttpServerRequest) =>
  (headers["authorization"] ?? "").replace(/^bearer +/i, "")

export const uploadLinksApi = implement(UploadLinksApi, {
  list: Effect.fnUntraced(function* ({ query }) {
    const before = query.cursor === undefined ? null : Number(query.cursor)
    const rows = yield* listLinks(yield* companyIdOf(query.company), before, rowsForPage(query))
    return toPage(rows, query, (last) => last.id)
  }),
  add: Effect.fnUntraced(function* ({ payload }) {
    const link = yield* addLink(yield* companyId(payload.company), payload.days ?? linkLimits.defaultDays)
    yield* audit("upload_link.add", `upload link ${link.id}`)
    yield* Rights.unlimited(refreshSources([]))
    return link
  }),
  close: ({ params }) =>
    closeLink(params.id).pipe(
      Effect.catchTag("LinkNotOpen", asNotFound),
      Effect.tap(audit("upload_link.close", `upload link ${params.id}`)),
    ),
  check: ({ request }) =>
    openLink(tokenOf(request)).pipe(
      Effect.map(({ expiresAt }) => ({ expiresAt })),
      Effect.catchTag("LinkNotOpen", asNotFound),
    ),
  // The answer is the same for a file that the company has already, which would otherwise tell what it has.
  handIn: ({ request, query }) =>
    Effect.gen(function* () {
      yield* openLink(tokenOf(request))
      const content = new Uint8Array(yield* Effect.orDie(request.arrayBuffer))
      if (content.length === 0) return yield* emptyFile(query.name)
      yield* handIn(tokenOf(request), query.name, content)
    }).pipe(Effect.catchTags({ LinkNotOpen: asNotFound, InvalidJob: asInvalid })),
})
