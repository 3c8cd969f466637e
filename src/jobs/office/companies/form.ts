import { Data, Effect, Result, String } from "effect"
import { officeSql } from "../shared/sql.ts"
import { inBoth, type Saying, saying, type Words } from "../shared/words.ts"
import type { CompanyForm } from "./api.ts"
import { type Column, columns } from "./columns.ts"
import { readCompanyRow } from "./company-row.ts"
import { credentialsFrom, credentialsText, incompleteCredentials, storedText } from "./credentials.ts"
import { importRows } from "./import.ts"

// A form is an import of one row, so both follow the same rules and give the same messages.

/** What was typed cannot be stored. Nothing was changed. */
export class CompanyFormInvalid extends Data.TaggedError("CompanyFormInvalid")<Saying> {}

const asSentence = (words: Words) => inBoth((language) => `${String.capitalize(words[language])}.`)

const invalid = (fault: Words) => new CompanyFormInvalid(saying(asSentence(fault)))

type FilledForm = CompanyForm & { readonly name: string; readonly taxNumber: string }

const readForm = (form: FilledForm) => {
  const cells: Partial<Record<Column, string | undefined>> = {
    name: form.name,
    tax_number: form.taxNumber,
    nav_login: form.login,
    nav_password: form.password,
    nav_sign_key: form.signKey,
    interval: form.intervalMinutes?.toString(),
    sync_from: form.syncFrom,
    group: form.group,
  }
  const row = readCompanyRow({
    line: 1,
    text: (column) => cells[column]?.trim(),
    title: (column) => columns[column].label,
    allowsPartOfUser: true,
  })
  return Effect.fromResult(Result.mapError(row, invalid))
}

/** Adds the company or changes it. Gives its id, what changed, and what to warn of. */
export const saveCompany = Effect.fnUntraced(function* (form: FilledForm) {
  const sql = yield* officeSql
  const row = yield* readForm(form)
  const { changes, problems, warnings } = yield* importRows({ rows: [row], problems: [], warnings: [] })
  if (problems[0] !== undefined) return yield* invalid(problems[0].localized)
  const [company] = yield* sql<{ id: string }>`select id from office.company where tax_number = ${row.taxNumber}`
  return {
    id: company!.id,
    changed: changes.flatMap(({ fields }) => fields.map(({ field }) => field)),
    warnings: warnings.map(({ localized }) => asSentence(localized)),
  }
})

/** The credentials that saving this form would store. Parts that it leaves out come from the company `storedFor`. */
export const credentialsOfForm = Effect.fnUntraced(function* (form: Omit<FilledForm, "name">, storedFor?: string) {
  const sql = yield* officeSql
  const { taxNumber, user } = yield* readForm({ ...form, name: "unused" })
  const [company] = yield* sql<{ sealed: string | null }>`
    select nav_credentials as sealed from office.company where id = ${storedFor ?? ""} and tax_number = ${taxNumber}`
  const stored = yield* storedText(company?.sealed ?? null)
  const text = user === undefined ? stored : credentialsText(user, stored)
  return text === undefined ? yield* invalid(incompleteCredentials) : credentialsFrom(taxNumber, text)
})
