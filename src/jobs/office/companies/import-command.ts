import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import {
  apiClient,
  CommandFailed,
  count,
  print,
  readFileBytes,
  textArgument,
  textFlag,
  toggleFlag,
} from "../../../cli.ts"
import { CompaniesApi, maxListMegabytes } from "./api.ts"
import type { CompanyChange } from "./views.ts"

const describeChange = ({ line, name, taxNumber, action, fields }: CompanyChange) => {
  const what = fields.map(({ field, from, to }) => {
    if (field === "credentials") return "new credentials"
    return `${field} ${action === "created" ? "" : `${from ?? "none"} -> `}${to ?? "none"}`
  })
  return `line ${line}: ${action === "created" ? "add" : "update"} ${[`${name} (${taxNumber})`, ...what].join(", ")}`
}

export const importFile = Command.make(
  "import",
  {
    file: textArgument("file", "An .xlsx or CSV file, or - for standard input"),
    encoding: textFlag("encoding", "A CSV file's encoding, such as windows-1250. Default: utf-8").pipe(
      Flag.withDefault("utf-8"),
    ),
    preview: toggleFlag("preview", "Show what would change, and change nothing"),
  },
  Effect.fn(function* ({ file, ...query }) {
    const payload = yield* readFileBytes(file, maxListMegabytes)
    const report = yield* (yield* apiClient(CompaniesApi)).upload({ query, payload })
    const counts = `${report.created} added, ${report.updated} updated, ${report.unchanged} unchanged.`
    yield* print(report, () => [
      ...(query.preview
        ? [...report.changes.map(describeChange), `Nothing is changed yet. The import would give: ${counts}`]
        : [counts]),
      ...report.warnings.map(({ line, message }) => `Warning, line ${line}: ${message}.`),
    ])
    if (report.problems.length === 0) return
    const faults = report.problems.map(({ line, message }) => `line ${line}: ${message}.`)
    const heading = `${count(faults.length, "row")} not imported. Correct the file and import it again.`
    return yield* new CommandFailed({
      message: faults.length === 1 ? `Not imported: ${faults[0]}` : [heading, ...faults].join("\n"),
    })
  }),
).pipe(
  Command.withShortDescription("Add and update companies from an .xlsx or CSV file"),
  Command.withDescription(
    "Add and update companies from an .xlsx or CSV file with the columns name, tax_number, nav_login, nav_password and nav_sign_key, and optionally id, digest, interval, sync_from, group and active. Hungarian titles work too: Cégnév, Adószám, Technikai felhasználó, Jelszó, Aláírókulcs",
  ),
)
