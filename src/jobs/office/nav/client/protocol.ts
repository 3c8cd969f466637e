import { createHash } from "node:crypto"
import type { Redacted } from "effect"

/** Seen from the company: invoices that it received, or that it issued. */
export const directions = ["INBOUND", "OUTBOUND"] as const
export type Direction = (typeof directions)[number]

/** A company's technical user. */
export interface NavCredentials {
  /** The first 8 digits of the company's tax number. */
  readonly taxNumber: string
  readonly login: string
  /** NAV accepts it in place of the password, so it is as secret. */
  readonly passwordHash: Redacted.Redacted
  readonly signKey: Redacted.Redacted
}

/** The longest span of insertion time that one digest query may cover. */
export const longestWindowMs = 35 * 24 * 3_600_000

export const namespaces = {
  xmlns: "http://schemas.nav.gov.hu/OSA/3.0/api",
  "xmlns:common": "http://schemas.nav.gov.hu/NTCA/1.0/common",
}

const upperHex = (algorithm: string, text: string) => createHash(algorithm).update(text).digest("hex").toUpperCase()

export const hashPassword = (password: string): string => upperHex("sha512", password)

export const requestSignature = (requestId: string, timestamp: Date, signKey: string): string =>
  upperHex("sha3-512", requestId + timestamp.toISOString().slice(0, 19).replace(/\D/g, "") + signKey)
