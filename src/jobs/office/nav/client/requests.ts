import { randomBytes } from "node:crypto"
import { Redacted } from "effect"
import { element, fields, renderXml, type XmlPart } from "../../shared/xml.ts"
import { type Direction, namespaces, type NavCredentials, requestSignature } from "./protocol.ts"
import type { NavOptions } from "./settings.ts"

/** One page of the invoices that NAV stored between two instants, both included. */
export interface DigestQuery {
  readonly direction: Direction
  readonly from: Date
  readonly to: Date
  /** From 1. */
  readonly page: number
}

/** One invoice, as its digest row named it. */
export interface InvoiceQuery {
  readonly direction: Direction
  readonly number: string
  readonly supplierTaxNumber: string
  readonly batchIndex: number | null
}

export interface Operation {
  readonly name: "QueryInvoiceDigest" | "QueryInvoiceData"
  readonly parts: ReadonlyArray<XmlPart>
}

export const digestOperation = ({ direction, from, to, page }: DigestQuery): Operation => ({
  name: "QueryInvoiceDigest",
  parts: [
    ...fields({ page, invoiceDirection: direction }),
    element("invoiceQueryParams", [
      element("mandatoryQueryParams", [
        element("insDate", fields({ dateTimeFrom: from.toISOString(), dateTimeTo: to.toISOString() })),
      ]),
    ]),
  ],
})

export const invoiceOperation = (query: InvoiceQuery): Operation => ({
  name: "QueryInvoiceData",
  parts: [
    element(
      "invoiceNumberQuery",
      fields({
        invoiceNumber: query.number,
        invoiceDirection: query.direction,
        batchIndex: query.batchIndex,
        // NAV demands the supplier of a received invoice, and refuses it for an issued one.
        supplierTaxNumber: query.direction === "INBOUND" ? query.supplierTaxNumber : null,
      }),
    ),
  ],
})

/** The signed request. Each has an id of its own, because NAV refuses one that it has seen. */
export const signedRequest = (operation: Operation, user: NavCredentials, settings: NavOptions, now: Date): string => {
  const requestId = `CQ${randomBytes(14).toString("hex")}`
  const signature = requestSignature(requestId, now, Redacted.value(user.signKey))
  const header = fields({
    "common:requestId": requestId,
    "common:timestamp": now.toISOString(),
    "common:requestVersion": "3.0",
    "common:headerVersion": "1.0",
  })
  const identity = [
    element("common:login", [user.login]),
    element("common:passwordHash", [Redacted.value(user.passwordHash)], { cryptoType: "SHA-512" }),
    element("common:taxNumber", [user.taxNumber]),
    element("common:requestSignature", [signature], { cryptoType: "SHA3-512" }),
  ]
  const software = fields({
    softwareId: settings.softwareId,
    softwareName: "cronqueue",
    softwareOperation: "LOCAL_SOFTWARE",
    softwareMainVersion: "0",
    softwareDevName: settings.developerName,
    softwareDevContact: settings.developerContact,
  })
  return renderXml(
    element(
      `${operation.name}Request`,
      [
        element("common:header", header),
        element("common:user", identity),
        element("software", software),
        ...operation.parts,
      ],
      namespaces,
    ),
  )
}
