import { describe, expect, it } from "@effect/vitest"
import { Context, Effect, Layer } from "effect"
import { HttpServer } from "effect/http"
import { ApiClient, Http } from "../../../../src/http.ts"
import { MailLoginRefused, officePack } from "../../../../src/jobs/office/index.ts"
import { Providers, providers } from "../../../../src/jobs/office/mail/providers.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { addCompanies, alfa, api, backOffice, beta, query } from "../support/back-office.ts"
import { startTokenServer } from "../support/oauth.ts"

const server = { protocol: "imap", host: "127.0.0.1", port: 1, security: "tls", user: "anna" } as const
const mailbox = { ...server, credentials: { password: "secret" } }
const hourly = { frequency: "hourly" }
const named = (name: string) => ({ params: { name } })

const refusal = <E extends { readonly _tag: string }>(request: Effect.Effect<unknown, E>) =>
  Effect.map(Effect.flip(request), ({ _tag }) => _tag)

const asAlfasBookkeeper = Effect.gen(function* () {
  const authenticate = () => Effect.succeed({ name: "anna", role: "operator" as const, tenants: [alfa] })
  const served = yield* Layer.build(Http.serve({ port: 0, packs: [officePack], access: { authenticate } }))
  const url = HttpServer.formatAddress(Context.get(served, HttpServer.HttpServer).address)
  return yield* Effect.provide(api.mail, ApiClient.remote({ url }))
})

describeOnBoth("mail accounts and tasks", (database) => {
  it.effect("a bookkeeper manages her companies' mailboxes, and cannot reach the office's or another company's", () =>
    Effect.gen(function* () {
      yield* addCompanies
      const admin = yield* api.mail
      yield* admin.saveAccount({ ...named("office"), payload: mailbox })
      yield* admin.saveAccount({ ...named("beta"), payload: { ...mailbox, company: beta } })
      yield* admin.saveTask({ ...named("beta"), payload: { account: "beta", timing: hourly } })
      yield* admin.saveTask({ ...named("given"), payload: { account: "office", company: alfa, timing: hourly } })

      const anna = yield* asAlfasBookkeeper
      const own = { ...mailbox, company: alfa }
      yield* anna.saveAccount({ ...named("alfa"), payload: own })
      yield* anna.saveTask({ ...named("alfa"), payload: { account: "alfa", timing: hourly } })
      yield* anna.switchTask({ ...named("given"), payload: { active: false } })
      expect(yield* anna.listAccounts()).toMatchObject([{ name: "alfa", company: alfa }])
      expect(yield* anna.listTasks()).toMatchObject([{ name: "alfa", company: alfa }, { name: "given" }])

      const unseen = yield* Effect.all([
        refusal(anna.testAccount(named("office"))),
        refusal(anna.removeAccount(named("beta"))),
        refusal(anna.saveAccount({ ...named("new"), payload: { ...mailbox, company: beta } })),
        refusal(anna.saveTask({ ...named("given"), payload: { account: "office", company: alfa, timing: hourly } })),
        refusal(anna.testTask(named("beta"))),
        refusal(anna.runTask(named("beta"))),
        refusal(anna.switchTask({ ...named("beta"), payload: { active: false } })),
        refusal(anna.removeTask(named("beta"))),
      ])
      expect(new Set(unseen)).toEqual(new Set(["NotFound"]))
      const oauth = { tokenUrl: "http://127.0.0.1:1/token", clientId: "app", refreshToken: "token" }
      expect(yield* refusal(anna.saveAccount({ ...named("new"), payload: mailbox }))).toBe("Forbidden")
      expect(yield* refusal(anna.saveAccount({ ...named("new"), payload: { ...own, credentials: oauth } }))).toBe(
        "Forbidden",
      )
      expect(yield* refusal(anna.saveAccount({ ...named("office"), payload: own }))).toBe("Conflict")
      expect(yield* refusal(anna.saveTask({ ...named("beta"), payload: { account: "alfa", timing: hourly } }))).toBe(
        "Conflict",
      )

      const crossed = { account: "beta", company: alfa, timing: hourly }
      expect(yield* refusal(admin.saveTask({ ...named("crossed"), payload: crossed }))).toBe("InvalidRequest")
      expect(yield* refusal(admin.saveAccount({ ...named("beta"), payload: own }))).toBe("Conflict")
    }).pipe(Effect.provide(backOffice({ database }))),
  )
})

describe("mail accounts", () => {
  it.effect("a stored password is kept for the same server only, and Microsoft 365 is not given one", () =>
    Effect.gen(function* () {
      const mail = yield* api.mail
      yield* mail.saveAccount({ ...named("in"), payload: mailbox })
      yield* mail.saveAccount({ ...named("in"), payload: server })
      expect(yield* mail.listAccounts()).toMatchObject([{ login: "password" }])
      expect(yield* refusal(mail.saveAccount({ ...named("in"), payload: { ...server, port: 2 } }))).toBe(
        "InvalidRequest",
      )

      const microsoft = { ...mailbox, host: providers.microsoft.imap.host }
      expect((yield* Effect.flip(mail.saveAccount({ ...named("in"), payload: microsoft }))).message).toContain("OAuth")
    }).pipe(Effect.provide(backOffice())),
  )

  it("a token that Google has ended is explained by the 7 days of an application in Testing", () => {
    const reason = "OAuth: invalid_grant"
    const { localized } = new MailLoginRefused({ server: "oauth2.googleapis.com", user: "anna", reason })
    expect(localized).toEqual({ en: expect.stringContaining("7 days"), hu: expect.stringContaining("7 nap") })
  })

  it.effect("a sign-in in the browser stores an account only with its own state and in time, and can be renewed", () =>
    Effect.flatMap(startTokenServer("access"), ({ tokenUrl, forms }) => {
      const onLoopback = { ...providers.gmail, tokenUrl: () => tokenUrl }
      return Effect.gen(function* () {
        const mail = yield* api.mail
        const redirectUri = "http://localhost/queue/"
        const input = { provider: "gmail", protocol: "imap", user: "anna@example.test", redirectUri } as const
        const begin = (application?: { clientId: string; clientSecret: string }) =>
          Effect.map(mail.startConsent({ ...named("in"), payload: { ...input, application } }), ({ url, ticket }) => {
            expect(url + ticket).not.toContain("app-secret")
            return { ticket, state: new URL(url).searchParams.get("state") ?? "", code: "granted" }
          })

        const payload = yield* begin({ clientId: "app", clientSecret: "app-secret" })
        expect(yield* refusal(mail.finishConsent({ payload: { ...payload, state: "other" } }))).toBe("InvalidRequest")
        expect(yield* refusal(mail.finishConsent({ payload: { ...payload, code: "wrong" } }))).toBe("Conflict")
        expect(yield* mail.listAccounts()).toEqual([])
        yield* mail.finishConsent({ payload })
        expect(yield* mail.listAccounts()).toMatchObject([{ name: "in", provider: "gmail", login: "oauth" }])
        expect(JSON.stringify(yield* query("select * from office.mail_account"))).not.toMatch(/app-secret|refresh-/)

        const late = yield* begin()
        yield* TestEngine.advance("31 minutes")
        expect(yield* refusal(mail.finishConsent({ payload: late }))).toBe("InvalidRequest")
        yield* mail.finishConsent({ payload: yield* begin() })
        expect(Object.fromEntries(forms.at(-1) ?? [])).toMatchObject({
          client_secret: "app-secret",
          redirect_uri: redirectUri,
        })
      }).pipe(
        Effect.provide(Layer.provide(backOffice(), Layer.succeed(Providers, { ...providers, gmail: onLoopback }))),
      )
    }),
  )
})
