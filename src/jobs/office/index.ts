/** `cronqueue/office`: the back office as a pack, its job types and outside services, and simulators of those. */
export { office, officeJobs, officeServices } from "./pack.ts"
export * from "./nav/public.ts"

export { TaxApi, TaxState, TaxUser } from "./tax/api.ts"
export { MissingTaxReturn, NavTaxDebt, TaxAccountCheck } from "./tax/jobs.ts"
export { M2mClient, type M2mLogin, type M2mSigner } from "./tax/m2m-client.ts"
export { M2mFailed, M2mRefused, M2mUnavailable } from "./tax/m2m-errors.ts"
export { MissingReturn, TaxAccount, TaxDebt } from "./tax/values.ts"

export { ExchangeRate, RatesApi } from "./rates/api.ts"
export { AvgRateDaily, FxRateSync } from "./rates/jobs.ts"
export { MnbClient, MnbReplyUnreadable, MnbUnavailable, type PublishedRate } from "./rates/mnb-client.ts"
export { ratesOn } from "./rates/store.ts"

export { MailAccount, MailApi, MailTask } from "./mail/api.ts"
export { TaskDigest } from "./mail/digest.ts"
export { EmailTask } from "./mail/email-task.ts"
export { MailboxMissing, MailLoginRefused, MailServerDown, MessageRefused, MessageUnreadable } from "./mail/errors.ts"
export { Imap, type Mailbox } from "./mail/imap.ts"
export type { MailLogin } from "./mail/login.ts"
export { OAuth } from "./mail/oauth.ts"
export { Email, MailSweep } from "./mail/outgoing.ts"
export { Smtp, type SmtpSession } from "./mail/smtp.ts"

export { Document, DocumentsApi } from "./documents/api.ts"
export { addDocument, DocText } from "./documents/doc-text.ts"
export { PdfBroken, type PdfContent, PdfText } from "./documents/pdf-text.ts"
export { DocumentNotFound, getDocument } from "./documents/store.ts"

export { HostSlots } from "./upkeep/host-slots.ts"
export { IntegrityCheck } from "./upkeep/integrity.ts"
export { SubscriptionLifecycle } from "./upkeep/subscriptions.ts"

export type { SimulatorFault } from "./simulators/faults.ts"
export { M2mSimulator, type M2mTaxpayer } from "./simulators/m2m.ts"
export { MnbSimulator } from "./simulators/mnb.ts"
