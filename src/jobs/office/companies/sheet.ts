import { Data } from "effect"
import { type Saying, saying } from "../shared/words.ts"

/** The file as a whole cannot be imported. */
export class CompaniesFileInvalid extends Data.TaggedError("CompaniesFileInvalid")<Saying> {}

export const invalidFile = (en: string, hu: string) => new CompaniesFileInvalid(saying({ en, hu }))

/** A row that is not empty. Its `line` is the number that a spreadsheet or an editor shows beside it. */
export interface SheetRow {
  readonly line: number
  readonly cells: ReadonlyArray<string>
  readonly brokenQuotes?: boolean
}

/** A worksheet, or one way to read a CSV file. */
export interface Sheet {
  readonly name?: string
  readonly rows: ReadonlyArray<SheetRow>
}
