import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { ApiClient } from "../../../../src/http.ts"
import { Schedules } from "../../../../src/index.ts"
import { HostSlots, UploadLinksApi } from "../../../../src/jobs/office/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { addCompanies, backOffice, query, told } from "../support/back-office.ts"
import { alfa, beta, documents, request, withPapers } from "./support.ts"

const links = ApiClient.for(UploadLinksApi)
const holding = (token: string) => ({ headers: { authorization: `Bearer ${token}` } })
const handIn = (token: string, body: string) =>
  request("/hand-in?name=blokk.txt", { ...holding(token), method: "POST", body })

const expireIn = (interval: string) =>
  query(`update office.upload_link set expires_at = cronqueue.now() + interval '${interval}'`)

it.effect("a link takes files for its company and shows nothing, until it expires, fills up or is closed", () =>
  withPapers({}, function* () {
    const api = yield* links
    const add = api.add({ payload: { company: alfa.taxNumber, days: 2 } })
    const { token, createdAt, expiresAt } = yield* add
    expect(+expiresAt - +createdAt).toBe(2 * 86_400_000)
    expect(JSON.parse((yield* request("/hand-in", holding(token))).body)).toEqual({
      expiresAt: expiresAt.toISOString(),
    })
    for (const body of ["first", "first", "second"])
      expect(yield* handIn(token, body)).toMatchObject({ status: 204, body: "" })
    expect((yield* handIn(token, "")).status).toBe(400)
    expect((yield* handIn("a guess", "third")).status).toBe(404)
    expect((yield* request("/documents", holding(token))).status).toBe(401)
    expect((yield* request("/upload-links", { headers: { "x-tenant": beta.taxNumber } })).body).toContain('"items":[]')
    expect(
      (yield* request("/upload-links/1", { method: "DELETE", headers: { "x-tenant": beta.taxNumber } })).status,
    ).toBe(404)
    expect(JSON.stringify(yield* query("select row_to_json(link) from office.upload_link as link"))).not.toContain(
      token,
    )

    yield* expireIn("0 seconds")
    expect((yield* handIn(token, "late")).body).toContain("has expired")
    const [full, closed] = yield* Effect.all([add, add])
    yield* query(`update office.upload_link set files = 1000 where id = ${full.id}`)
    expect((yield* handIn(full.token, "one too many")).body).toContain("limit of 1000 files")
    yield* api.close({ params: { id: closed.id } })
    expect((yield* handIn(closed.token, "closed")).status).toBe(404)

    const stored = yield* (yield* documents).list({ query: {} })
    expect(stored.items.map(({ company, bytes }) => [company, bytes])).toEqual([
      [alfa.taxNumber, 6],
      [alfa.taxNumber, 5],
    ])
    yield* TestEngine.advance("1 second")
    expect(yield* told(`user-${alfa.taxNumber}`)).toEqual(["They are under Documents."])

    yield* expireIn("1 minute")
    yield* TestEngine.advance("3 minutes")
    expect(yield* query("select 1 from office.upload_link where token_hash is not null")).toEqual([])
    yield* TestEngine.advance("1 minute")
    expect(yield* Schedules.list({ type: "expire_shares" })).toEqual([])
  }),
)

it.effect("a host's own expire_shares takes the place of the built-in one", () =>
  Effect.gen(function* () {
    yield* addCompanies
    yield* (yield* links).add({ payload: { company: alfa.taxNumber } })
    yield* expireIn("0 seconds")
    yield* TestEngine.advance("2 minutes")
    expect(yield* TestEngine.runs(HostSlots.expire_shares)).toHaveLength(2)
    expect(yield* query("select 1 from office.upload_link where token_hash is not null")).toHaveLength(1)
    expect((yield* (yield* links).list({ query: {} })).items).toMatchObject([{ open: false }])
  }).pipe(Effect.provide(backOffice({ host: HostSlots.expire_shares.toLayer(() => Effect.void) }))),
)
