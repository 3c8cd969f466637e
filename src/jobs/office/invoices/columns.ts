import { String } from "effect"
import type { SqlClient } from "effect/sql"
import type { InvoiceHeader } from "../nav/client/digest.ts"
import type { InvoiceContent, InvoiceLine, InvoicePartner, InvoiceVatTotal } from "./invoice.ts"

type SqlType = "text" | "integer" | "numeric" | "date" | "boolean" | "text[]"

/** A record's fields with their SQL types. Each is stored in the column of the same name in snake case. */
type Columns<Row> = Readonly<Record<keyof Row, SqlType>>

const amounts = {
  net: "numeric",
  vat: "numeric",
  gross: "numeric",
  netHuf: "numeric",
  vatHuf: "numeric",
  grossHuf: "numeric",
} as const

const vatTreatment = {
  vatRate: "numeric",
  vatContent: "numeric",
  vatCase: "text",
  vatTreatment: "text",
  vatReason: "text",
} as const

const inDigestAndXml = {
  category: "text",
  issueDate: "date",
  deliveryDate: "date",
  paymentDate: "date",
  paymentMethod: "text",
  supplierName: "text",
  customerTaxNumber: "text",
  customerName: "text",
  currency: "text",
  net: "numeric",
  vat: "numeric",
  netHuf: "numeric",
  vatHuf: "numeric",
  originalNumber: "text",
  modificationIndex: "integer",
  supplierGroupMember: "text",
  customerGroupMember: "text",
} as const

/** Decimals and dates leave the database as text, so that no driver rounds or shifts them. */
const selected: Partial<Record<SqlType, (column: string) => string>> = {
  date: (column) => `to_char(${column}, 'YYYY-MM-DD')`,
  numeric: (column) => `${column}::text`,
  "text[]": (column) => `to_jsonb(${column})`,
}

const describe = <Row>(columns: Columns<Row>) => {
  const list = (each: (field: string, column: string, type: SqlType) => string) => {
    const text = Object.entries<SqlType>(columns)
      .map(([field, type]) => each(field, String.camelToSnake(field), type))
      .join(", ")
    return (sql: SqlClient.SqlClient) => sql.literal(text)
  }
  return {
    names: list((_, column) => column),
    /** For `jsonb_to_recordset(…) as given (…)`. */
    record: list((field, _, type) => `"${field}" ${type}`),
    given: list((field) => `given."${field}"`),
    excluded: list((_, column) => `excluded.${column}`),
    select: list((field, column, type) => `${selected[type]?.(column) ?? column} as "${field}"`),
  }
}

export const headerColumns = describe<
  Omit<InvoiceHeader, "number" | "supplierTaxNumber" | "batchIndex" | "transactionId" | "reportedAt">
>({
  operation: "text",
  ...inDigestAndXml,
})

export const contentColumns = describe<Omit<InvoiceContent, "partners" | "lines" | "vatTotals">>({
  ...inDigestAndXml,
  ...amounts,
  exchangeRate: "numeric",
  appearance: "text",
  deliveryFrom: "date",
  deliveryTo: "date",
  flags: "text[]",
})

export const partnerColumns = describe<InvoicePartner>({
  role: "text",
  name: "text",
  taxNumber: "text",
  vatCode: "text",
  countyCode: "text",
  groupMemberTaxNumber: "text",
  foreignTaxId: "text",
  vatStatus: "text",
  country: "text",
  postalCode: "text",
  city: "text",
  street: "text",
  bankAccount: "text",
  bankAccountValid: "boolean",
})

export const lineColumns = describe<InvoiceLine>({
  position: "integer",
  lineNumber: "numeric",
  description: "text",
  quantity: "numeric",
  unit: "text",
  unitPrice: "numeric",
  discount: "numeric",
  discountRate: "numeric",
  discountDescription: "text",
  advance: "boolean",
  ...vatTreatment,
  ...amounts,
  derived: "boolean",
  operation: "text",
  originalLineNumber: "numeric",
})

export const vatTotalColumns = describe<InvoiceVatTotal>({
  position: "integer",
  ...vatTreatment,
  ...amounts,
})
