import type { AddressInfo } from "node:net"
import { buffer } from "node:stream/consumers"
import { Effect } from "effect"
import PostalMime, { type Email } from "postal-mime"
import { SMTPServer } from "smtp-server"

export const smtpSecret = "battery-staple"

const refusal = (responseCode: number, message: string) => Object.assign(new Error(message), { responseCode })

/** A real SMTP server. It knows no `nobody@…`, and greylists `later@…` while `greylisting` is set. */
export const startSmtp = Effect.gen(function* () {
  const state = { down: false, greylisting: true, connections: 0 }
  const received: Array<Email & { recipients: Array<string> }> = []
  const server = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    allowInsecureAuth: true,
    authMethods: ["PLAIN", "XOAUTH2"],
    disableReverseLookup: true,
    closeTimeout: 1,
    onConnect: (_, done) => (state.connections++, done(state.down ? refusal(421, "Closed for maintenance") : null)),
    onAuth: ({ username, password, accessToken }, _, done) =>
      (password ?? accessToken) === smtpSecret
        ? done(null, { user: username })
        : done(refusal(535, `Wrong password ${password}`)),
    onRcptTo: ({ address }, _, done) => {
      if (address.startsWith("nobody@")) return done(refusal(550, "No such user"))
      done(address.startsWith("later@") && state.greylisting ? refusal(451, "Greylisted") : null)
    },
    onData: (stream, { envelope }, done) =>
      void buffer(stream)
        .then((source) => PostalMime.parse(source))
        .then((mail) => received.push({ ...mail, recipients: envelope.rcptTo.map(({ address }) => address) }))
        .then(() => done(), done),
  })
  server.on("error", () => {})
  yield* Effect.acquireRelease(
    Effect.callback<void>((resume) => void server.listen(0, "127.0.0.1", () => resume(Effect.void))),
    () => Effect.callback<void>((resume) => server.close(() => resume(Effect.void))),
  )
  const { port } = server.server.address() as AddressInfo
  return { address: { host: "127.0.0.1", port, security: "none" as const }, received, state }
})
