import { Schema } from "effect"
import type { Branding } from "../shared/branding.ts"

const Keys = Schema.optional(Schema.Array(Schema.String))

/** A file in `email-templates/`. */
export const Template = Schema.Struct({
  requiredData: Keys,
  optionalData: Keys,
  locales: Schema.Record(
    Schema.String,
    Schema.Struct({ subject: Schema.String, html: Schema.String, text: Schema.optional(Schema.String) }),
  ),
})
export type Template = typeof Template.Type

const fallbackLocale = "hu"
const maxSubjectLength = 200

/** Values go in unescaped, since plugins pass ready HTML. Only scripts and inline handlers are taken out. */
const withoutScripts = async (html: string) => {
  const { default: xss } = (await import("xss")) as unknown as { default: typeof import("xss") }
  const isHandler = /^on/i
  const cleanTag = (name: string, tag: string) => {
    const attributes = tag.replace(/^<[^\s/>]+|>$/g, "")
    if (!/on\w+\s*=/i.test(attributes)) return tag
    const kept = xss.parseAttr(attributes, (key, value) =>
      isHandler.test(key) ? "" : `${key}="${xss.escapeQuote(value)}"`,
    )
    return `<${[/^[^/]*/.exec(name)?.[0], kept].filter(Boolean).join(" ")}>`
  }
  return xss.filterXSS(html, {
    whiteList: {},
    allowCommentTag: true,
    stripIgnoreTagBody: ["script"],
    escapeHtml: (text) => text,
    onIgnoreTag: (name, tag) => (name.startsWith("script") ? "" : cleanTag(name, tag)),
  })
}

/** Fills in a template's `{{key}}` places. Throws where required data or the locale is missing. */
export const render = async (
  template: Template,
  data: Readonly<Record<string, unknown>>,
  { chosen, fallback }: Branding,
  locale = fallbackLocale,
) => {
  const given = [fallback, data, chosen].flatMap((source) => Object.entries(source))
  const values = new Map(given.filter(([, value]) => value !== undefined && value !== null))
  const missing = template.requiredData?.filter((key) => !values.has(key)) ?? []
  if (missing.length > 0) throw new Error(`The template's required data is missing: ${missing.join(", ")}`)

  const locales = new Map(Object.entries(template.locales))
  const parts = locales.get(locale) ?? locales.get(fallbackLocale)
  if (parts === undefined) throw new Error(`The template has no "${locale}" text, and no "hu" to fall back on`)

  const fill = (text: string) =>
    text.replace(/\{\{(\w+)\}\}/g, (written, key: string) => {
      const value = values.get(key)
      if (value === undefined) return template.optionalData?.includes(key) ? "" : written
      return typeof value === "object" ? JSON.stringify(value) : String(value as string | number)
    })
  return {
    subject: fill(parts.subject).replace(/\s+/g, " ").trim().slice(0, maxSubjectLength),
    html: await withoutScripts(fill(parts.html)),
    text: fill(parts.text ?? ""),
  }
}
