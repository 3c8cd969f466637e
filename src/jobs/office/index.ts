// `cronqueue/office`
export { officeJobs, officePack, officeServices } from "./pack.ts"

// Its operations, for `ApiClient.for`
export { CompaniesApi } from "./companies/api.ts"
export { HandOverApi } from "./companies/hand-over-api.ts"
export { DocumentsApi } from "./documents/api.ts"
export { InvoicesApi } from "./invoices/api.ts"
export { MailApi } from "./mail/api.ts"
export { LabelsApi, NavApi } from "./nav/api.ts"
export { RatesApi } from "./rates/api.ts"
export { TaxApi } from "./tax/api.ts"
export { TodayApi } from "./today/api.ts"
export { UploadLinksApi } from "./upload-links/api.ts"

// Job types
export { DocText } from "./documents/jobs.ts"
export { TaskDigest } from "./mail/digest.ts"
export { EmailTask } from "./mail/email-task.ts"
export { Email, MailSweep } from "./mail/outgoing.ts"
export { NavInvoiceData, NavInvoiceSync, NavInvoiceWindow } from "./nav/jobs.ts"
export { AvgRateDaily, FxRateSync } from "./rates/jobs.ts"
export { MissingTaxReturn, NavTaxDebt, TaxAccountCheck } from "./tax/jobs.ts"
export { HostSlots } from "./upkeep/host-slots.ts"
export { IntegrityCheck } from "./upkeep/integrity.ts"
export { SubscriptionLifecycle } from "./upkeep/subscriptions.ts"

// The services that an app can replace, and their errors
export { PdfBroken, type PdfContent, PdfText } from "./reading/pdf-text.ts"
export { MailboxMissing, MailLoginRefused, MailServerDown, MessageRefused, MessageUnreadable } from "./mail/errors.ts"
export { Imap, type Mailbox } from "./mail/imap.ts"
export type { MailLogin } from "./mail/login.ts"
export { OAuth } from "./mail/oauth.ts"
export { Smtp, type SmtpSession } from "./mail/smtp.ts"
export { type DigestPage, NavClient } from "./nav/client/client.ts"
export type { InvoiceHeader } from "./nav/client/digest.ts"
export {
  InvoiceNotAtNav,
  InvoiceReportedTwice,
  InvoiceUnreadable,
  NavAccessDenied,
  NavRequestRefused,
  NavUnavailable,
  NavUnexpectedReply,
} from "./nav/client/errors.ts"
export type { NavCredentials } from "./nav/client/protocol.ts"
export { type NavOptions, NavSettings } from "./nav/client/settings.ts"
export { MnbClient, MnbReplyUnreadable, MnbUnavailable, type PublishedRate } from "./rates/mnb-client.ts"
export { Vault, VaultError } from "./shared/vault.ts"
export { UnreadableXml } from "./shared/xml.ts"
export { M2mClient, type M2mLogin, type M2mSigner } from "./tax/m2m-client.ts"
export { M2mFailed, M2mRefused, M2mUnavailable } from "./tax/m2m-errors.ts"
export type { MissingReturn, TaxAccount, TaxDebt } from "./tax/values.ts"

// Simulators
export type { SimulatorFault } from "./simulators/faults.ts"
export { M2mSimulator, type M2mTaxpayer } from "./simulators/m2m.ts"
export { MnbSimulator } from "./simulators/mnb.ts"
export { type NavFault, type NavRequest, NavSimulator, type SimulatedTaxpayer } from "./simulators/nav.ts"
export type { SimulatedInvoice } from "./simulators/nav-invoices.ts"
