import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect } from "effect"
import { Plugins } from "../../../src/jobs/plugins/index.ts"
import { engine, rows, runByHand } from "./engine.ts"
import { pluginRunning } from "./packages.ts"

const hu = {
  subject: "{{appName}}",
  html: "{{appNameHtml}} | {{appBrandingHtml}}",
  text: "{{appBrandingText}} {{appUrl}}/notes",
}

const sentWith = (env: Record<string, string>, data: object = {}) =>
  Effect.gen(function* () {
    const send = `await ctx.email.send({ to: "a@example.com", template: "hello", data: ${JSON.stringify(data)} })`
    const template = JSON.stringify({ requiredData: ["appName"], optionalData: ["appUrl"], locales: { hu } })
    const { warnings } = yield* Plugins.install(pluginRunning(send, {}, { "email-templates/hello.json": template }))
    yield* runByHand()
    const [sent] = yield* rows("select mail from cronqueue.outbox")
    return { warnings, ...sent }
  }).pipe(engine(), Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromEnv({ env })))

it.effect("every template gets the application's name and address, which win over the message's data", () =>
  Effect.gen(function* () {
    const env = { APP_NAME: "Kiss & <Co>", APP_URL: "https://app.example.com/" }
    expect(yield* sentWith(env, { appUrl: "https://other.example.com" })).toMatchObject({
      warnings: [],
      mail: {
        subject: "Kiss & <Co>",
        html: "Kiss &#38; &#60;Co&#62; | Kiss &#38; &#60;Co&#62;",
        text: "Kiss & <Co> https://app.example.com/notes",
      },
    })
  }),
)

it.effect("the logo takes the name's place in HTML where it is switched on", () =>
  Effect.gen(function* () {
    const env = { APP_URL: "https://app.example.com", APP_LOGO_URL: "/logo.png", EMAIL_USE_LOGO: "true" }
    const html = expect.stringContaining('<img src="https://app.example.com/logo.png" alt="Racona"')
    expect(yield* sentWith(env)).toMatchObject({ mail: { subject: "Racona", html } })
  }),
)

it.effect("with nothing set, a message's own data counts, and installing warns of the address", () =>
  Effect.gen(function* () {
    expect(yield* sentWith({}, { appName: "Own" })).toMatchObject({
      warnings: [{ place: "email-templates/hello.json", problem: expect.stringContaining("set APP_URL") }],
      mail: { subject: "Own", text: "Racona http://localhost:3000/notes" },
    })
  }),
)
