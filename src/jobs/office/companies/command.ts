import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import {
  apiClient,
  CommandFailed,
  count,
  details,
  exitAsFailed,
  optional,
  print,
  progressBar,
  readTextFile,
  table,
  textArgument,
  textFlag,
} from "../../../cli.ts"
import { allPages } from "../shared/all-pages.ts"
import { CompaniesApi, type CompanyState } from "./api.ts"

const companyArgument = textArgument("company", "The company's id or tax number")
const noCompanies = "No companies. Add them with: cronqueue companies import FILE"

const syncState = (company: CompanyState) => {
  if (!company.active) return "inactive"
  if (!company.hasCredentials) return "no credentials"
  if (!company.digest) return "off"
  return company.syncError === null ? `every ${company.intervalMinutes} min` : "failing"
}

const printCompany = (company: CompanyState) =>
  print(company, () =>
    details({
      Id: company.id,
      Name: company.name,
      "Tax number": company.taxNumber,
      Group: company.group,
      Sync: syncState(company),
      Error: company.syncError,
      "Synced from": company.syncFrom,
      "Synced to": company.syncedTo,
      "Next sync": company.nextSyncAt,
      Schedule: company.scheduleId,
      Invoices: company.invoices,
      "Not downloaded": company.notDownloaded,
    }),
  )

const importFile = Command.make(
  "import",
  {
    file: textArgument("file", "A CSV file, or - for standard input"),
    encoding: textFlag("encoding", "The file's encoding, such as windows-1250. Default: utf-8").pipe(
      Flag.withDefault("utf-8"),
    ),
  },
  Effect.fn(function* ({ file, encoding }) {
    const csv = yield* readTextFile(file, 2, encoding)
    const api = yield* apiClient(CompaniesApi)
    const report = yield* api.import({ payload: { csv } })
    yield* print(report, () => [
      `${report.created} added, ${report.updated} updated, ${report.unchanged} unchanged.`,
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
  Command.withShortDescription("Add and update companies from a CSV file"),
  Command.withDescription(
    "Add and update companies from a CSV file with the columns name, tax_number, nav_login, nav_password and nav_sign_key, and optionally id, digest, interval, sync_from, group and active",
  ),
)

const list = Command.make(
  "list",
  {
    group: optional(textFlag("group", "Only this group")),
    search: optional(textFlag("search", "Part of the name, id or tax number")),
  },
  Effect.fn(function* (filter) {
    const api = yield* apiClient(CompaniesApi)
    const companies = yield* allPages((page) => api.list({ query: { ...filter, ...page } }))
    yield* print(companies, () => [
      table(
        companies,
        {
          id: (company) => company.id,
          name: (company) => company.name,
          "tax number": (company) => company.taxNumber,
          group: (company) => company.group,
          sync: syncState,
          "synced to": (company) => company.syncedTo,
          invoices: (company) => company.invoices,
          "not downloaded": (company) => company.notDownloaded,
        },
        (filter.group ?? filter.search) ? "No company matches." : noCompanies,
      ),
      ...companies
        .filter((company) => syncState(company) === "failing")
        .map(({ name, syncError }) => `\n${name}: ${syncError}`),
    ])
  }),
).pipe(Command.withDescription("List companies and the state of their sync"))

const show = Command.make("show", { company: companyArgument }, (params) =>
  apiClient(CompaniesApi).pipe(
    Effect.flatMap((api) => api.get({ params })),
    Effect.flatMap(printCompany),
  ),
).pipe(Command.withDescription("Show one company"))

const turn = Command.make(
  "switch",
  {
    company: companyArgument,
    what: Argument.Literals("what", ["digest", "active"]).pipe(
      Argument.withDescription("digest: its scheduled invoice sync. active: all work for the company"),
    ),
    state: Argument.Literals("state", ["on", "off"]).pipe(Argument.withDescription("on or off")),
  },
  Effect.fn(function* ({ company, what, state }) {
    const api = yield* apiClient(CompaniesApi)
    yield* printCompany(yield* api.switch({ params: { company }, payload: { [what]: state === "on" } }))
  }),
).pipe(Command.withDescription("Turn a company, or its scheduled sync, on or off"))

const test = Command.make(
  "test",
  { company: companyArgument.pipe(Argument.withDefault(undefined)) },
  Effect.fn(function* ({ company }) {
    const api = yield* apiClient(CompaniesApi)
    const companies =
      company === undefined
        ? (yield* allPages((query) => api.list({ query }))).filter(({ active }) => active)
        : [yield* api.get({ params: { company } })]
    const results = yield* Effect.scoped(
      Effect.flatMap(progressBar, (bar) =>
        Effect.forEach(companies, ({ id, name }, index) =>
          (companies.length > 1 ? bar.update(index, companies.length) : Effect.void).pipe(
            Effect.andThen(api.test({ params: { company: id } })),
            Effect.map((result) => ({ id, name, ...result })),
          ),
        ),
      ),
    )
    yield* print(results, () =>
      results.length === 0 ? noCompanies : results.map(({ id, name, message }) => `${name} (${id}): ${message}`),
    )
    if (results.some(({ ok }) => !ok)) yield* exitAsFailed
  }),
).pipe(Command.withDescription("Try the NAV credentials of one company, or of all"))

const forget = Command.make("forget-credentials", { company: companyArgument }, (params) =>
  apiClient(CompaniesApi).pipe(
    Effect.flatMap((api) => api.forget({ params })),
    Effect.flatMap(printCompany),
  ),
).pipe(Command.withDescription("Erase a company's NAV credentials. Its invoices stay"))

export const companies = Command.make("companies").pipe(
  Command.withDescription("Import, list, switch and test client companies"),
  Command.withSubcommands([importFile, list, show, turn, test, forget]),
)
