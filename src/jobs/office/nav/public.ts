/** The part of `cronqueue/office` that concerns companies and their invoices. */
export { CompaniesApi, Company, CompanyState, ImportReport } from "../companies/api.ts"
export { CompaniesFileInvalid } from "../companies/companies-file.ts"
export {
  CompanyNotFound,
  findCompany,
  forgetCredentials,
  listCompanies,
  switchCompany,
} from "../companies/companies.ts"
export { importCompanies } from "../companies/import.ts"
export { parseTaxNumber } from "../companies/tax-number.ts"
export { Vault, VaultError } from "../shared/vault.ts"
export {
  type NavFault,
  type NavRequest,
  NavSimulator,
  type NavSimulatorOptions,
  type ReportOptions,
  type SimulatedTaxpayer,
} from "../simulators/nav.ts"
export type { SimulatedInvoice, SimulatedPartner } from "../simulators/nav-invoices.ts"
export { InvoiceFilter, InvoicesApi, LabelRule, LabelsApi, ManualSync, NavApi } from "./api.ts"
export { type BankAccount, normaliseBankAccount } from "./bank-account.ts"
export { type DigestPage, NavClient } from "./client.ts"
export type { InvoiceHeader } from "./digest.ts"
export {
  InvoiceNotAtNav,
  InvoiceReportedTwice,
  InvoiceUnreadable,
  NavAccessDenied,
  NavRequestRefused,
  NavUnavailable,
  NavUnexpectedReply,
} from "./errors.ts"
export { exportInvoices } from "./export.ts"
export { Invoice, InvoiceDetail, InvoiceLine, InvoicePartner, InvoiceVatTotal } from "./invoice.ts"
export { getInvoice, getInvoiceXml, InvoiceNotFound, listInvoices } from "./invoices.ts"
export { NavInvoiceData, NavInvoiceSync, NavInvoiceWindow } from "./jobs.ts"
export { addLabelRule, LabelRuleError, listLabelRules, removeLabelRule } from "./labels.ts"
export { ManualSyncRefused, startManualSync } from "./manual-sync.ts"
export type { NavCredentials } from "./protocol.ts"
export { type NavOptions, NavSettings } from "./settings.ts"
