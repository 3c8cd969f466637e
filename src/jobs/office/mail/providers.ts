import { Context, Schema } from "effect"
import type { MailLogin } from "./login.ts"

export const ProviderName = Schema.Literals(["gmail", "microsoft"])
export type ProviderName = typeof ProviderName.Type

/** A provider whose accounts log in by OAuth. */
export interface Provider {
  readonly imap: Omit<MailLogin, "auth"> & { readonly scope: string }
  readonly smtp: Omit<MailLogin, "auth"> & { readonly scope: string }
  readonly tokenUrl: (directory: string | undefined) => string
  /** It follows from the token address, which is all that an account stores. */
  readonly consentUrl: (tokenUrl: string) => string
}

const gmailScope = "https://mail.google.com/"

export const providers: Readonly<Record<ProviderName, Provider>> = {
  gmail: {
    imap: { host: "imap.gmail.com", port: 993, security: "tls", scope: gmailScope },
    smtp: { host: "smtp.gmail.com", port: 587, security: "starttls", scope: gmailScope },
    tokenUrl: () => "https://oauth2.googleapis.com/token",
    consentUrl: () => "https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent",
  },
  microsoft: {
    imap: {
      host: "outlook.office365.com",
      port: 993,
      security: "tls",
      scope: "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
    },
    smtp: {
      host: "smtp.office365.com",
      port: 587,
      security: "starttls",
      scope: "https://outlook.office.com/SMTP.Send offline_access",
    },
    tokenUrl: (directory = "common") =>
      `https://login.microsoftonline.com/${encodeURIComponent(directory)}/oauth2/v2.0/token`,
    consentUrl: (tokenUrl) => tokenUrl.replace(/token$/, "authorize"),
  },
}

/** The providers' addresses. The mail simulator puts its own in their place. */
export const Providers = Context.Reference("cronqueue/office/MailProviders", { defaultValue: () => providers })

/** Whose mail server or token server this is. It may have a port. */
export const providerOf = (server: string): ProviderName | null => {
  if (/(^|\.)(gmail|googlemail|googleapis)\.com(:|$)/i.test(server)) return "gmail"
  return /(^|\.)(office365|office|outlook|microsoftonline)\.com(:|$)/i.test(server) ? "microsoft" : null
}

/** What people do not expect of each provider. */
export const advice = {
  microsoftPassword: {
    en: "Microsoft 365 does not take passwords from mail programs. Add the account by OAuth: choose Microsoft 365 on the Mail screen, or give --provider microsoft and --client-id.",
    hu: "A Microsoft 365 nem fogad el jelszót levelezőprogramtól. A Levelezés oldalon a Microsoft 365 szolgáltatót válassza, és jelentkezzen be a fiókkal.",
  },
  gmailPassword: {
    en: "Gmail takes only an app password, never the account's own. Or add the account by OAuth: choose Gmail on the Mail screen, or give --provider gmail and --client-id.",
    hu: "A Gmail csak alkalmazásjelszót fogad el, a fiók saját jelszavát nem. Másik lehetőség: a Levelezés oldalon a Gmail szolgáltatót válassza, és jelentkezzen be a fiókkal.",
  },
  googleTesting: {
    en: "While a Google application's publishing status is Testing, its tokens expire after 7 days. Publish it, or make it Internal.",
    hu: "Amíg a Google-alkalmazás tesztelési állapotban van, a hozzáférése 7 nap után lejár. Tegye közzé, vagy állítsa belső használatúra.",
  },
}
