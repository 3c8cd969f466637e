import { Data } from "effect"
import { loginRemedy, outageInHungarian } from "./remedies.ts"

/** The server, or the way to it, is failing for now. */
export class MailServerDown extends Data.TaggedError("MailServerDown")<{
  readonly server: string
  readonly reason: string
}> {
  override get message() {
    return `${this.server} is not available (${this.reason}). If this lasts, check its address and the network.`
  }
  get localized() {
    return { en: this.message, hu: `A(z) ${this.server} kiszolgáló nem érhető el. ${outageInHungarian(this.reason)}` }
  }
}

/** The server does not accept the account's password or token. */
export class MailLoginRefused extends Data.TaggedError("MailLoginRefused")<{
  readonly server: string
  readonly user: string
  readonly reason: string
}> {
  override get message() {
    return `${this.server} refused the login of ${this.user} (${this.reason}). ${loginRemedy(this.server, this.reason).en}`
  }
  get localized() {
    const remedy = loginRemedy(this.server, this.reason).hu
    return { en: this.message, hu: `A(z) ${this.server} kiszolgáló elutasította ${this.user} belépését. ${remedy}` }
  }
}

/** The account has no folder by this name. */
export class MailboxMissing extends Data.TaggedError("MailboxMissing")<{
  readonly server: string
  readonly mailbox: string
}> {
  override get message() {
    return `${this.server} has no folder "${this.mailbox}". Create it, or give the mail task another folder.`
  }
  get localized() {
    const hu = `A postafiókban nincs „${this.mailbox}” mappa. Hozza létre, vagy adjon meg másikat a levélfeladatban.`
    return { en: this.message, hu }
  }
}

/** A stored message that cannot be taken apart. It concerns that message alone. */
export class MessageUnreadable extends Data.TaggedError("MessageUnreadable")<{ readonly reason: string }> {
  override get message() {
    return `it cannot be read (${this.reason})`
  }
}

/** The SMTP server works, but does not take this message. */
export class MessageRefused extends Data.TaggedError("MessageRefused")<{
  readonly reason: string
  /** False for a 4xx answer, such as greylisting or a full mailbox. */
  readonly permanent: boolean
}> {
  override get message() {
    return `The mail server refused the message: ${this.reason}`
  }
}
