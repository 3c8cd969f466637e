import { Config, Effect } from "effect"

/** The host application, as every e-mail template can name it. */
export interface Branding {
  /** What was set. As in Racona, these win over a message's own data. */
  readonly chosen: Readonly<Record<string, string>>
  /** Racona's defaults, for a key that neither a setting nor the message gives. */
  readonly fallback: Readonly<Record<string, string>>
}

const defaultName = "Racona"
export const defaultAppUrl = "http://localhost:3000"

const read = (name: string) =>
  Config.String(name).pipe(
    Config.withDefault(""),
    Config.map((text) => text.trim()),
    Effect.orDie,
  )

const escapeHtml = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

const asText = (name: string) => ({ appName: name, appBrandingText: name })
const asHtml = (html: string) => ({ appNameHtml: html, appBrandingHtml: html })

/** Read from the variables that Racona itself reads. */
export const branding: Effect.Effect<Branding> = Effect.gen(function* () {
  const name = yield* read("APP_NAME")
  // Templates write `{{appUrl}}/path`.
  const url = (yield* read("APP_URL")).replace(/\/$/, "")
  const logo = /^(true|1)$/i.test(yield* read("EMAIL_USE_LOGO")) ? yield* read("APP_LOGO_URL") : ""
  const logoUrl = /^https?:/i.test(logo) ? logo : `${url || defaultAppUrl}/${logo.replace(/^\//, "")}`
  const image = `<img src="${escapeHtml(logoUrl)}" alt="${escapeHtml(name || defaultName)}" style="max-width: 150px">`
  return {
    chosen: {
      ...(name !== "" && { ...asText(name), ...asHtml(escapeHtml(name)) }),
      ...(logo !== "" && asHtml(image)),
      ...(url !== "" && { appUrl: url }),
    },
    fallback: { ...asText(defaultName), ...asHtml(defaultName), appUrl: defaultAppUrl },
  }
})
