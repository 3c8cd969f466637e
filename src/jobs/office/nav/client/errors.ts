import { Data, type Duration } from "effect"

/** What NAV said about a request that it refused. */
interface Refusal {
  readonly code: string
  readonly detail: string | null
}

const quoted = ({ code, detail }: Refusal) => (detail === null ? code : `${code}: ${detail}`)

/** A reason is English. Hungarian keeps only its code, such as HTTP 503 or ECONNREFUSED. */
const codeIn = (reason: string) => /HTTP \d+|\b[A-Z][A-Z_]{4,}\b/.exec(reason)?.[0].replace(/.+/, " ($&)") ?? ""

const checkRights = {
  en: "Check that the technical user belongs to this company and may query invoices",
  hu: "Ellenőrizze, hogy a technikai felhasználó ehhez a céghez tartozik-e, és van-e számlalekérdezési joga",
}

const accessRemedies = new Map([
  [
    "INVALID_SECURITY_USER",
    {
      en: "Correct the technical user's login and password",
      hu: "Javítsa a technikai felhasználó nevét és jelszavát",
    },
  ],
  [
    "INVALID_REQUEST_SIGNATURE",
    {
      en: "Correct the technical user's signing key",
      hu: "Javítsa a technikai felhasználó aláírókulcsát",
    },
  ],
  [
    "NOT_REGISTERED_CUSTOMER",
    {
      en: "Register the company in Online Számla, or correct its tax number",
      hu: "Regisztrálja a céget az Online Számla rendszerben, vagy javítsa az adószámát",
    },
  ],
  ["INVALID_CUSTOMER", { en: "Correct the company's tax number", hu: "Javítsa a cég adószámát" }],
  ["INVALID_USER_RELATION", checkRights],
  ["FORBIDDEN", checkRights],
])

/** NAV refuses the company's technical user. */
export class NavAccessDenied extends Data.TaggedError("NavAccessDenied")<{ readonly code: string }> {
  get localized() {
    const remedy = accessRemedies.get(this.code) ?? checkRights
    return {
      en: `NAV refused the company's credentials (${this.code}). ${remedy.en}.`,
      hu: `A NAV elutasította a cég belépési adatait (${this.code}). ${remedy.hu}.`,
    }
  }
  override get message() {
    return this.localized.en
  }
}

/** NAV refuses the request itself: its content, this machine's clock or the address. */
export class NavRequestRefused extends Data.TaggedError("NavRequestRefused")<Refusal> {
  get localized() {
    return {
      en: `NAV refused the request (${quoted(this)}). An administrator should check NAV_BASE_URL and the server's clock.`,
      hu: `A NAV elutasította a kérést (${this.code}). Az üzemeltető ellenőrizze a NAV_BASE_URL beállítást és a szerver óráját.`,
    }
  }
  override get message() {
    return this.localized.en
  }
}

/** NAV is down, overloaded or out of reach. */
export class NavUnavailable extends Data.TaggedError("NavUnavailable")<{
  readonly reason: string
  readonly timedOut?: boolean
  readonly retryAfter?: Duration.Duration | undefined
}> {
  get localized() {
    return {
      en: `NAV is not available: ${this.reason}. Nothing is lost: invoices arrive when it is back.`,
      hu: `A NAV ${this.timedOut ? "nem válaszolt időben" : "nem érhető el"}${codeIn(this.reason)}. Semmi nem vész el: a számlák megérkeznek, amint újra működik.`,
    }
  }
  override get message() {
    return this.localized.en
  }
}

/** NAV's reply cannot be read, or has an error code that is not known. */
export class NavUnexpectedReply extends Data.TaggedError("NavUnexpectedReply")<{ readonly reason: string }> {
  get localized() {
    return {
      en: `NAV's reply could not be used: it is ${this.reason}. If this goes on, check NAV_BASE_URL and any proxy.`,
      hu: `A NAV válasza nem dolgozható fel${codeIn(this.reason)}. Ha ez ismétlődik, ellenőrizze a NAV_BASE_URL beállítást és a proxyt.`,
    }
  }
  override get message() {
    return this.localized.en
  }
}

/** The supplier reported one number twice, and NAV hands out neither report. */
export class InvoiceReportedTwice extends Data.TaggedError("InvoiceReportedTwice")<{ readonly number: string }> {
  get localized() {
    return {
      en: `Invoice ${this.number} was reported to NAV twice, so NAV does not hand it out. Ask its issuer to annul one report.`,
      hu: `A(z) ${this.number} számlát kétszer jelentették le, ezért a NAV nem adja ki. Kérje a kiállítót, hogy érvénytelenítse az egyik adatszolgáltatást.`,
    }
  }
  override get message() {
    return this.localized.en
  }
}

/** The digest listed an invoice whose data NAV does not have. */
export class InvoiceNotAtNav extends Data.TaggedError("InvoiceNotAtNav")<{ readonly number: string }> {
  get localized() {
    return {
      en: `NAV listed invoice ${this.number} but has no data for it. Its report may have been annulled.`,
      hu: `A NAV listázta a(z) ${this.number} számlát, de nincs hozzá adata. Lehet, hogy az adatszolgáltatást érvénytelenítették.`,
    }
  }
  override get message() {
    return this.localized.en
  }
}

/** The invoice's own XML cannot be read. */
export class InvoiceUnreadable extends Data.TaggedError("InvoiceUnreadable")<{
  readonly number: string
  readonly reason: string
}> {
  get localized() {
    return {
      en: `Invoice ${this.number} cannot be read: ${this.reason}. Look it up on the Online Számla site.`,
      hu: `A(z) ${this.number} számla adatai hibásak, ezért nem olvasható be. Nézze meg az Online Számla felületén.`,
    }
  }
  override get message() {
    return this.localized.en
  }
}

/** What any request to NAV can fail with. */
export type NavError = NavAccessDenied | NavRequestRefused | NavUnavailable | NavUnexpectedReply

const refusedRequest =
  /^(INVALID_(REQUEST|TIMESTAMP|REQUEST_VERSION|HEADER_VERSION|\w+_CRYPTO)|REQUEST_VERSION_NOT_ALLOWED|BAD_QUERY_PARAM_\w+|NOT_ALLOWED_EXCEPTION)$/
const outageCodes = new Set(["MAINTENANCE_MODE", "SERVICE_UNAVAILABLE", "OPERATION_FAILED"])

/** The code decides, not the HTTP status: NAV sends permanent errors with 500, and any error with 200. */
export const errorOfCode = (refusal: Refusal, retryAfter: Duration.Duration | undefined): NavError => {
  if (accessRemedies.has(refusal.code)) return new NavAccessDenied({ code: refusal.code })
  if (refusedRequest.test(refusal.code)) return new NavRequestRefused(refusal)
  if (outageCodes.has(refusal.code)) return new NavUnavailable({ reason: quoted(refusal), retryAfter })
  return new NavUnexpectedReply({ reason: `the error ${quoted(refusal)}` })
}
