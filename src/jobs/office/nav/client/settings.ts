import { Config, Context, Duration, Layer, Predicate, Record, Schema } from "effect"

/** How NAV is reached, and how this program names itself there. */
export interface NavOptions {
  /** Up to and including `/invoiceService/v3`. */
  readonly baseUrl: string
  /** Across all companies and instances. NAV delays and then drops what exceeds its own limit. */
  readonly requestsPerSecond: number | "off"
  /** NAV gives up on a request at 60 s, so a shorter wait can miss its answer. */
  readonly timeout: Duration.Input
  readonly softwareId: string
  readonly developerName: string
  readonly developerContact: string
}

const defaults: NavOptions = {
  baseUrl: "https://api.onlineszamla.nav.gov.hu/invoiceService/v3",
  requestsPerSecond: 1,
  timeout: Duration.seconds(65),
  softwareId: "CRONQUEUE-00000001",
  developerName: "cronqueue",
  developerContact: "cronqueue@example.invalid",
}

const setting = (name: string, pattern: RegExp, expected: string, fallback: string) =>
  Config.schema(Schema.String.check(Schema.isPattern(pattern, { message: `${name} must be ${expected}` })), name).pipe(
    Config.withDefault(fallback),
  )

const fromEnvironment = Config.all({
  baseUrl: setting("NAV_BASE_URL", /^https?:\/\/\S+$/, "an http or https address", defaults.baseUrl),
  requestsPerSecond: setting(
    "NAV_REQUESTS_PER_SECOND",
    /^(off|(?=.*[1-9])\d+(\.\d+)?)$/,
    'a number above 0, or "off"',
    "1",
  ).pipe(Config.map((rate) => (rate === "off" ? rate : Number(rate)))),
  softwareId: setting("NAV_SOFTWARE_ID", /^[0-9A-Z-]{18}$/, "18 capitals, digits or dashes", defaults.softwareId),
  developerName: setting("NAV_DEVELOPER_NAME", /^\S.{0,511}$/, "at most 512 characters", defaults.developerName),
  developerContact: setting("NAV_DEVELOPER_CONTACT", /^\S{1,200}$/, "an e-mail address", defaults.developerContact),
}).pipe(Config.map((values): NavOptions => ({ ...defaults, ...values })))

/** The settings of the Online Számla client. */
export class NavSettings extends Context.Service<NavSettings, NavOptions>()("cronqueue/office/NavSettings") {
  /** Reads the `NAV_*` variables. */
  static readonly layer = Layer.effect(NavSettings, fromEnvironment)

  /** Fixed settings, such as a simulator's address. */
  static readonly layerOf = (options: Partial<NavOptions>) =>
    Layer.succeed(NavSettings, { ...defaults, ...Record.filter<string, unknown>(options, Predicate.isNotUndefined) })
}
