import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs"
import { type AddressInfo, connect, createServer } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { setTimeout as delay } from "node:timers/promises"
import { Effect } from "effect"
import { ImapFlow } from "imapflow"
import MailComposer from "nodemailer/lib/mail-composer"
import { afterAll, beforeAll } from "vitest"

const binary = "/usr/sbin/dovecot"
export const hasDovecot = existsSync(binary) && process.getuid?.() === 0
if (!hasDovecot) console.warn("Skipping the IMAP tests: they need Debian's dovecot-imapd, and root to start it.")

/** Every account's password, and the one access token that the server takes. */
export const imapSecret = "correct-horse"

const freePort = async () => {
  const probe = createServer().listen(0, "127.0.0.1")
  await once(probe, "listening")
  const { port } = probe.address() as AddressInfo
  await new Promise((resolve) => probe.close(resolve))
  return port
}

const configuration = (folder: string, port: number, settings: string) => `
base_dir = ${folder}/run
state_dir = ${folder}/state
log_path = ${folder}/log
protocols = imap
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_location = maildir:${folder}/mail/%u
mail_fsync = never
${settings}
passdb {
  driver = static
  args = password=${imapSecret} nodelay=y
}
userdb {
  driver = static
  args = uid=nobody gid=nogroup home=${folder}/mail/%u
}
service imap-login {
  chroot =
  inet_listener imap {
    port = ${port}
  }
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
`

const accepts = (port: number) =>
  new Promise<boolean>((resolve) => {
    const socket = connect(port, "127.0.0.1")
    socket.once("data", () => resolve(Boolean(socket.destroy()))).once("error", () => resolve(false))
  })

export interface TestMail {
  readonly from?: string
  readonly subject?: string
  readonly html?: string
  readonly attachments?: Array<{
    filename: string
    content: Buffer | string
    cid?: string
    contentType?: string
    contentDisposition?: "attachment"
  }>
  readonly mailbox?: string
  readonly receivedAt?: Date
}

/** Runs Dovecot for the enclosing suite, and gives a maker of empty accounts on it. */
export const useDovecot = (settings = "") => {
  let port = 0
  let folder = ""
  let stop = async () => {}
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "cronqueue-imap-"))
    mkdirSync(join(folder, "mail"))
    chmodSync(folder, 0o755)
    chmodSync(join(folder, "mail"), 0o777)
    port = await freePort()
    writeFileSync(join(folder, "dovecot.conf"), configuration(folder, port, settings))
    const server = spawn(binary, ["-F", "-c", join(folder, "dovecot.conf")], { stdio: ["ignore", "ignore", "inherit"] })
    const exited = once(server, "exit")
    stop = async () => {
      server.kill()
      await exited
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
    }
    while (!(await accepts(port))) {
      if (server.exitCode !== null) throw new Error("Dovecot did not start")
      await delay(25)
    }
  })
  afterAll(() => stop())

  return () => {
    const user = `${randomUUID()}@example.test`
    const withClient = <A>(use: (client: ImapFlow) => Promise<A>) =>
      Effect.promise(async () => {
        const auth = { user, pass: imapSecret }
        const client = new ImapFlow({ host: "127.0.0.1", port, secure: false, auth, logger: false })
        await client.connect()
        return use(client).finally(() => client.logout())
      })
    const deliver = (...mails: ReadonlyArray<TestMail>) =>
      withClient(async (client) => {
        for (const { mailbox = "INBOX", receivedAt, ...mail } of mails) {
          const composed = new MailComposer({ from: "billing@supplier.test", to: user, text: "Attached.", ...mail })
          await client.append(mailbox, await composed.compile().build(), [], receivedAt)
        }
      })
    /** Keeps the server from reading the files of the messages that have this text. */
    const damage = (text: string) => {
      for (const file of readdirSync(join(folder, "mail", user), { recursive: true, encoding: "utf8" })) {
        const path = join(folder, "mail", user, file)
        if (/^(cur|new)\//.test(file) && readFileSync(path, "utf8").includes(text)) chmodSync(path, 0)
      }
    }
    return { host: "127.0.0.1", port, security: "none" as const, user, withClient, deliver, damage }
  }
}
