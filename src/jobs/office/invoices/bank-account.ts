import { passesCheckDigit } from "../companies/tax-number.ts"

export interface BankAccount {
  /** 24 digits for a Hungarian account; any other as it was given. */
  readonly number: string
  /** Whether its check digits are right. A wrong account is flagged, never refused. */
  readonly valid: boolean
}

const passesIbanCheck = (iban: string) =>
  /^[A-Z]{2}\d{2}[A-Z0-9]{11,30}$/.test(iban) &&
  BigInt((iban.slice(4) + iban.slice(0, 4)).replace(/[A-Z]/g, (letter) => String(parseInt(letter, 36)))) % 97n === 1n

/** Gives one form to every spelling of a Hungarian account: 2×8 digits, 3×8 digits or an IBAN. */
export const normaliseBankAccount = (given: string): BankAccount => {
  const compact = given.replace(/[\s\p{Pd}]/gu, "").toUpperCase()
  const digits = /^(?:HU\d{2}(?=\d{24}$))?(\d{16}|\d{24})$/.exec(compact)?.[1]
  if (digits === undefined) return { number: given, valid: passesIbanCheck(compact) }
  const number = digits.padEnd(24, "0")
  const domesticValid = passesCheckDigit(number.slice(0, 8)) && passesCheckDigit(number.slice(8))
  return { number, valid: domesticValid && (compact === digits || passesIbanCheck(compact)) }
}
