import { Console, Effect, Layer } from "effect"
import { Command, Flag } from "effect/cli"
import { FetchHttpClient } from "effect/http"
import { apiClient, CommandFailed, numberFlag, optional, print, table, textArgument, textFlag } from "../../../cli.ts"
import { askSecret } from "../shared/ask-secret.ts"
import { MailApi, Protocol } from "./api.ts"
import { Security } from "./login.ts"
import { OAuth } from "./oauth.ts"
import { advice, ProviderName, providerOf, providers } from "./providers.ts"
import { askForConsent } from "./terminal-consent.ts"

const api = apiClient(MailApi)
const name = textArgument("name", "Your name for the account")

const usualPorts = { imap: { tls: 993, starttls: 143, none: 143 }, smtp: { tls: 465, starttls: 587, none: 25 } }

const usualSecurity = (protocol: "imap" | "smtp", port: number | undefined) => {
  if (port === undefined) return protocol === "imap" ? "tls" : "starttls"
  return port === usualPorts[protocol].tls ? "tls" : "starttls"
}

const passwordFor = Effect.fnUntraced(function* (host: string, protocol: "imap" | "smtp") {
  const variable = "CRONQUEUE_MAIL_PASSWORD"
  // A few Microsoft directories still allow a password for sending, so one that is given outright is taken.
  if (providerOf(host) === "microsoft" && (protocol === "imap" || !process.env[variable])) {
    return yield* new CommandFailed({ message: advice.microsoftPassword.en })
  }
  if (providerOf(host) === "gmail") yield* Console.error(advice.gmailPassword.en)
  return { password: yield* askSecret("The password", variable) }
})

const oauthCredentials = Effect.fnUntraced(function* (
  user: string,
  clientId: string,
  tokenUrl: string | undefined,
  consent: { readonly consentUrl: string; readonly scope: string } | undefined,
) {
  if (tokenUrl === undefined)
    return yield* new CommandFailed({ message: "--client-id needs --provider or --token-url." })
  const app = { tokenUrl, clientId, clientSecret: process.env["CRONQUEUE_MAIL_CLIENT_SECRET"] || undefined }
  const variable = "CRONQUEUE_MAIL_REFRESH_TOKEN"
  if (process.env[variable] || !consent || !process.stdin.isTTY) {
    return { ...app, refreshToken: yield* askSecret("The refresh token", variable) }
  }
  const refreshToken = yield* askForConsent(user, { ...app, ...consent }, (address) =>
    Console.error(`Open this address in a browser on this machine, and sign in as ${user}:\n\n${address}\n`),
  ).pipe(Effect.provide(Layer.provide(OAuth.layer, FetchHttpClient.layer)))
  return { ...app, refreshToken }
})

const add = Command.make(
  "add",
  {
    name,
    protocol: Flag.Literals("protocol", Protocol.literals).pipe(
      Flag.withDescription("imap (the default) is read by tasks; smtp sends the outbox"),
      Flag.withDefault("imap" as const),
    ),
    provider: optional(
      Flag.Literals("provider", ProviderName.literals).pipe(
        Flag.withDescription("Fills in the host and the OAuth addresses"),
      ),
    ),
    host: optional(textFlag("host", "The server")),
    port: optional(numberFlag("port", "Its port (default the usual one)", 1, 65_535)),
    security: optional(
      Flag.Literals("security", Security.literals).pipe(
        Flag.withDescription("Default: tls for IMAP and port 465, else starttls"),
      ),
    ),
    user: optional(textFlag("user", "The login name")),
    from: optional(textFlag("from", "For smtp: the sender's address (default the user)")),
    company: optional(textFlag("company", "Whose mailbox it is, so that its bookkeepers may manage it")),
    clientId: optional(textFlag("client-id", "Log in by OAuth, as this registered application")),
    directory: optional(textFlag("directory", "For microsoft: the directory (tenant) id")),
    tokenUrl: optional(textFlag("token-url", "The OAuth token address of another provider")),
  },
  Effect.fn(function* ({ name, protocol, user, company, clientId, ...flags }) {
    const provider = flags.provider && providers[flags.provider]
    const host = flags.host ?? provider?.[protocol].host
    const from = protocol === "smtp" ? (flags.from ?? (user?.includes("@") ? user : undefined)) : undefined
    const missing = (flag: string) =>
      new CommandFailed({ message: `An ${protocol.toUpperCase()} account needs ${flag}.` })
    if (host === undefined) return yield* missing("--host or --provider")
    if (user === undefined && (protocol === "imap" || clientId !== undefined)) return yield* missing("--user")
    if (from === undefined && protocol === "smtp") return yield* missing("--from")

    const security = flags.security ?? usualSecurity(protocol, flags.port)
    const port = flags.port ?? usualPorts[protocol][security]
    const tokenUrl = provider?.tokenUrl(flags.directory)
    const consent =
      provider && tokenUrl ? { consentUrl: provider.consentUrl(tokenUrl), scope: provider[protocol].scope } : undefined
    const credentials =
      user === undefined
        ? undefined
        : clientId === undefined
          ? yield* passwordFor(host, protocol)
          : yield* oauthCredentials(user, clientId, flags.tokenUrl ?? tokenUrl, consent)
    if (clientId !== undefined && providerOf(host) === "gmail") yield* Console.error(advice.googleTesting.en)
    const account = { protocol, host, port, security, user, from, company }
    yield* (yield* api).saveAccount({ params: { name }, payload: { ...account, credentials } })
    yield* print(
      { name, ...account },
      () =>
        `Stored the account "${name}" (${host}:${port}, ${security}). Try it with: cronqueue mail accounts test ${name}`,
    )
  }),
).pipe(
  Command.withShortDescription("Add or replace an account"),
  Command.withDescription(
    "Add or replace an account. Asks for the password, or reads CRONQUEUE_MAIL_PASSWORD. OAuth reads CRONQUEUE_MAIL_CLIENT_SECRET, and CRONQUEUE_MAIL_REFRESH_TOKEN unless you sign in with a browser",
  ),
)

const list = Command.make(
  "list",
  {},
  Effect.fn(function* () {
    const accounts = yield* (yield* api).listAccounts()
    yield* print(accounts, () =>
      table(
        accounts,
        {
          name: (a) => a.name,
          protocol: (a) => a.protocol,
          server: (a) => `${a.host}:${a.port}`,
          security: (a) => a.security,
          user: (a) => a.user,
          login: (a) => a.login,
          from: (a) => a.from,
          company: (a) => a.company,
        },
        "No mail accounts. Add one with: cronqueue mail accounts add NAME --host HOST --user USER",
      ),
    )
  }),
).pipe(Command.withDescription("List accounts"))

const test = Command.make(
  "test",
  { name },
  Effect.fn(function* (params) {
    yield* (yield* api).testAccount({ params })
    yield* print({ ...params, works: true }, () => `${params.name} works.`)
  }),
).pipe(Command.withDescription("Connect and log in, reading and sending nothing"))

const remove = Command.make(
  "remove",
  { name },
  Effect.fn(function* (params) {
    yield* (yield* api).removeAccount({ params })
    yield* print(params, () => `Erased ${params.name} and its credentials.`)
  }),
).pipe(Command.withDescription("Erase an account and its credentials"))

export const accounts = Command.make("accounts").pipe(
  Command.withDescription("IMAP accounts to read, and the SMTP account to send with"),
  Command.withSubcommands([add, list, test, remove]),
)
