import { Redacted, Schema } from "effect"

/** `tls` encrypts from the first byte, `starttls` insists on an upgrade, and `none` is for a relay on the same host. */
export const Security = Schema.Literals(["tls", "starttls", "none"])
export type Security = typeof Security.Type

/** Where to connect, and as whom. */
export interface MailLogin {
  readonly host: string
  readonly port: number
  readonly security: Security
  /** Absent for an SMTP relay that asks for no login. */
  readonly auth?: {
    readonly user: string
    readonly method: "password" | "oauth"
    /** The password, or a current access token. */
    readonly secret: Redacted.Redacted
  }
}

export const serverOf = (login: MailLogin) => `${login.host}:${login.port}`

/** A server's words on one line, without the secret, which some servers echo when they refuse a command. */
export const quoteServer = (login: MailLogin, words: string) => {
  const secret = login.auth ? Redacted.value(login.auth.secret) : ""
  const hidden = secret === "" ? words : words.replaceAll(secret, "***")
  return hidden
    .replace(/[\s\0]+/g, " ")
    .trim()
    .slice(0, 300)
}
