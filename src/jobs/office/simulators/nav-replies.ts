import { gzipSync } from "node:zlib"
import { namespaces } from "../nav/client/protocol.ts"
import { element, fields, renderXml, type XmlPart } from "../shared/xml.ts"
import type { DigestFacts } from "./nav-invoices.ts"

/** An invoice as NAV keeps it. */
export interface Report extends DigestFacts {
  readonly transactionId: string
  readonly operation: "CREATE" | "MODIFY" | "STORNO"
  readonly insertedAt: number
  readonly visibleAt: number
  readonly compressed: boolean
  readonly electronicHash: string | undefined
  /** Written on demand, so that a hundred thousand reports take little memory. */
  readonly xml: () => string | Uint8Array
}

export interface Answer {
  readonly status: number
  readonly body: string
  readonly contentType?: string
}

/** What a reply echoes of its request. */
export interface Envelope {
  readonly requestId: string
  readonly now: number
}

const pageSize = 100

const statuses: ReadonlyArray<readonly [RegExp, number]> = [
  [/^INVALID_SECURITY_USER$/, 401],
  [/^(MAINTENANCE_MODE|SERVICE_UNAVAILABLE)$/, 503],
  [
    /^(NOT_REGISTERED_CUSTOMER|INVALID_CUSTOMER|INVALID_USER_RELATION|FORBIDDEN|NOT_ALLOWED_EXCEPTION|OPERATION_FAILED)$/,
    500,
  ],
]

const software = element(
  "software",
  fields({
    softwareId: "NAV-SIMULATOR-0001",
    softwareName: "NAV simulator",
    softwareOperation: "ONLINE_SERVICE",
    softwareMainVersion: "3.0",
    softwareDevName: "cronqueue",
    softwareDevContact: "simulator@example.invalid",
  }),
)

const document = (name: string, { requestId, now }: Envelope, errorCode: string | null, part?: XmlPart) =>
  renderXml(
    element(
      name,
      [
        element(
          "common:header",
          fields({
            "common:requestId": requestId,
            "common:timestamp": new Date(now).toISOString(),
            "common:requestVersion": "3.0",
          }),
        ),
        element(
          "common:result",
          fields({ "common:funcCode": errorCode === null ? "OK" : "ERROR", "common:errorCode": errorCode }),
        ),
        software,
        part,
      ],
      namespaces,
    ),
  )

/** An error, with the HTTP status that NAV sends for its code. */
export const errorAnswer = (envelope: Envelope, code: string, status?: number): Answer => ({
  status: status ?? statuses.find(([pattern]) => pattern.test(code))?.[1] ?? 400,
  body: document("GeneralErrorResponse", envelope, code),
})

/** NAV's answer to a request that it cannot even parse. */
export const exceptionAnswer: Answer = {
  status: 400,
  body: renderXml(
    element(
      "GeneralExceptionResponse",
      fields({ funcCode: "ERROR", errorCode: "INVALID_REQUEST", message: "The request is not valid." }),
      {
        xmlns: namespaces["xmlns:common"],
      },
    ),
  ),
}

const digestRow = (report: Report) =>
  element(
    "invoiceDigest",
    fields({
      invoiceNumber: report.number,
      batchIndex: report.batchIndex,
      invoiceOperation: report.operation,
      invoiceCategory: report.category,
      invoiceIssueDate: report.issueDate,
      supplierTaxNumber: report.supplierTaxNumber,
      supplierGroupMemberTaxNumber: report.supplierGroupMember,
      supplierName: report.supplierName,
      customerTaxNumber: report.customerTaxNumber,
      customerGroupMemberTaxNumber: report.customerGroupMember,
      customerName: report.customerName,
      invoiceDeliveryDate: report.deliveryDate,
      currency: report.currency,
      invoiceNetAmount: report.net,
      invoiceVatAmount: report.vat,
      transactionId: report.transactionId,
      originalInvoiceNumber: report.originalNumber,
      modificationIndex: report.modificationIndex,
      insDate: new Date(report.insertedAt).toISOString(),
    }),
  )

export const digestAnswer = (envelope: Envelope, reports: ReadonlyArray<Report>, page: number): Answer => ({
  status: 200,
  body: document(
    "QueryInvoiceDigestResponse",
    envelope,
    null,
    element("invoiceDigestResult", [
      ...fields({ currentPage: reports.length === 0 ? 0 : page, availablePage: Math.ceil(reports.length / pageSize) }),
      ...reports.slice((page - 1) * pageSize, page * pageSize).map(digestRow),
    ]),
  ),
})

/** The invoice's data, or NAV's way of saying "not found": a success with no result. */
export const invoiceAnswer = (envelope: Envelope, report: Report | undefined): Answer => ({
  status: 200,
  body: document(
    "QueryInvoiceDataResponse",
    envelope,
    null,
    report &&
      element("invoiceDataResult", [
        element("invoiceData", [
          (report.compressed ? gzipSync(report.xml()) : Buffer.from(report.xml())).toString("base64"),
        ]),
        element(
          "auditData",
          fields({
            insdate: new Date(report.insertedAt).toISOString(),
            insCusUser: "simulator",
            source: "XML",
            transactionId: report.transactionId,
            batchIndex: report.batchIndex,
            originalRequestVersion: "3.0",
          }),
        ),
        ...fields({ compressedContentIndicator: report.compressed }),
        report.electronicHash === undefined
          ? undefined
          : element("electronicInvoiceHash", [report.electronicHash], {
              cryptoType: report.electronicHash.length === 64 ? "SHA-256" : "SHA3-512",
            }),
      ]),
  ),
})
