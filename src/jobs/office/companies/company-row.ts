import { Redacted, Result } from "effect"
import { joinWords, type Words } from "../shared/words.ts"
import {
  type CellReader,
  readFlag,
  readId,
  readLogin,
  readMinutes,
  readMoment,
  readTaxNumber,
  readText,
  unlessFormulaError,
} from "./cells.ts"
import type { Column } from "./columns.ts"

/** The parts of a technical user. One that is undefined keeps its stored value. */
export interface TechnicalUser {
  readonly login: string | undefined
  readonly password: Redacted.Redacted | undefined
  readonly signKey: Redacted.Redacted | undefined
}

/** A company as a row of a file or a form gives it. What is undefined keeps its stored value, or takes the default. */
export interface CompanyRow {
  readonly line: number
  readonly name: string
  readonly taxNumber: string
  readonly id: string | undefined
  readonly user: TechnicalUser | undefined
  readonly digest: boolean | undefined
  readonly active: boolean | undefined
  readonly intervalMinutes: number | undefined
  readonly syncFrom: Date | undefined
  /** Null takes the company out of its group. */
  readonly group: string | null | undefined
}

/** One company as text. */
export interface Cells {
  readonly line: number
  /** Undefined where there is no such column. */
  readonly text: (column: Column) => string | undefined
  /** What the person who filled it in knows the column as. */
  readonly title: (column: Column) => Words
  /** A form may change the password alone. In a file, a missing part is more likely a mistake. */
  readonly allowsPartOfUser?: boolean
}

const readSecret = (text: string) => Result.succeed(Redacted.make(text))

/** The company, or every fault in its cells. */
export const readCompanyRow = (cells: Cells): Result.Result<CompanyRow, Words> => {
  const faults: Array<Words> = []
  const complain = (column: Column, fault: Words) => {
    const title = cells.title(column)
    faults.push({ en: `${title.en} ${fault.en}`, hu: `${title.hu}: ${fault.hu}` })
  }
  const optional = <A>(column: Column, read: CellReader<A>): A | undefined => {
    const text = cells.text(column)
    if (!text) return undefined
    const value = unlessFormulaError(text, read)
    if (Result.isFailure(value)) complain(column, value.failure)
    return Result.getOrUndefined(value)
  }
  const required = <A>(column: Column, read: CellReader<A>): A | undefined => {
    if (cells.text(column) === "") complain(column, { en: "is empty", hu: "nincs kitöltve" })
    if (cells.text(column) === undefined) complain(column, { en: "has no column", hu: "nincs ilyen oszlop" })
    return optional(column, read)
  }

  const name = required("name", readText(512))
  const taxNumber = required("tax_number", readTaxNumber)
  const hasUser = Boolean(cells.text("nav_login") || cells.text("nav_password") || cells.text("nav_sign_key"))
  const credential = hasUser && !cells.allowsPartOfUser ? required : optional
  const user = {
    login: credential("nav_login", readLogin),
    password: credential("nav_password", readSecret),
    signKey: credential("nav_sign_key", readSecret),
  }
  const settings = {
    id: optional("id", readId),
    digest: optional("digest", readFlag),
    active: optional("active", readFlag),
    intervalMinutes: optional("interval", readMinutes),
    syncFrom: optional("sync_from", readMoment)?.at,
    group: cells.text("group") === undefined ? undefined : (optional("group", readText(200)) ?? null),
  }
  if (name === undefined || taxNumber === undefined || faults.length > 0) return Result.fail(joinWords(faults, "; "))
  return Result.succeed({ line: cells.line, name, taxNumber, user: hasUser ? user : undefined, ...settings })
}
