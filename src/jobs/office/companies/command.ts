import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import {
  apiClient,
  details,
  exitAsFailed,
  optional,
  print,
  progressBar,
  numberFlag,
  table,
  textArgument,
  textFlag,
} from "../../../cli.ts"
import { allPages } from "../shared/all-pages.ts"
import { askSecret } from "../shared/ask-secret.ts"
import type { Words } from "../shared/words.ts"
import { handOver } from "./hand-over-command.ts"
import { importFile } from "./import-command.ts"
import { CompaniesApi } from "./api.ts"
import { type CompanyState, troubledStates } from "./views.ts"

const companyArgument = textArgument("company", "The company's id or tax number")
const noCompanies = "No companies. Add them with: cronqueue companies import FILE"

const syncState = ({ state, intervalMinutes }: CompanyState) => {
  if (state === "noCredentials") return "no credentials"
  return state === "current" || state === "waiting" ? `every ${intervalMinutes} min` : state
}

const isTroubled = ({ state }: CompanyState) => troubledStates.includes(state)

const printCompany = (company: CompanyState) =>
  print(company, () =>
    details({
      Id: company.id,
      Name: company.name,
      "Tax number": company.taxNumber,
      Group: company.group,
      Sync: syncState(company),
      Cause: company.cause?.en ?? null,
      "Synced from": company.syncFrom,
      "Synced to": company.syncedTo,
      "Next sync": company.nextSyncAt,
      Schedule: company.scheduleId,
      Invoices: company.invoices,
      "Not downloaded": company.notDownloaded,
    }),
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
      ...companies.filter(isTroubled).map(({ name, cause }) => `\n${name}: ${cause?.en}`),
    ])
  }),
).pipe(Command.withDescription("List companies and the state of their sync"))

const show = Command.make("show", { company: companyArgument }, (params) =>
  apiClient(CompaniesApi).pipe(
    Effect.flatMap((api) => api.get({ params })),
    Effect.flatMap(printCompany),
  ),
).pipe(Command.withDescription("Show one company"))

const formFlags = {
  group: optional(textFlag("group", 'Its group, or "" for none')),
  login: optional(
    textFlag(
      "login",
      "Its technical user. Asks for the secrets, or reads CRONQUEUE_NAV_PASSWORD and CRONQUEUE_NAV_SIGN_KEY",
    ),
  ),
  intervalMinutes: optional(numberFlag("interval", "Minutes between syncs", 1, 1440)),
  syncFrom: optional(
    textFlag("sync-from", "The day from which its invoices are fetched").pipe(Flag.withMetavar("DATE")),
  ),
}

const secretsOf = (login: string | undefined) =>
  login === undefined
    ? Effect.succeed({})
    : Effect.all({
        password: askSecret("The technical user's password", "CRONQUEUE_NAV_PASSWORD"),
        signKey: askSecret("The signing key", "CRONQUEUE_NAV_SIGN_KEY"),
      })

const printSaved = (saved: { readonly company: CompanyState; readonly warnings: ReadonlyArray<Words> }) =>
  print(saved, () => [
    `${saved.company.name} (${saved.company.id}) is saved.`,
    ...saved.warnings.map(({ en }) => `Warning: ${en}`),
  ])

const add = Command.make(
  "add",
  { name: textArgument("name", "Its name"), taxNumber: textArgument("tax-number", "8 or 11 digits"), ...formFlags },
  Effect.fn(function* (form) {
    const payload = { ...form, ...(yield* secretsOf(form.login)) }
    yield* printSaved(yield* (yield* apiClient(CompaniesApi)).add({ payload }))
  }),
).pipe(Command.withDescription("Add one company"))

const set = Command.make(
  "set",
  { company: companyArgument, name: optional(textFlag("name", "Its name")), ...formFlags },
  Effect.fn(function* ({ company, ...form }) {
    const payload = { ...form, ...(yield* secretsOf(form.login)) }
    yield* printSaved(yield* (yield* apiClient(CompaniesApi)).edit({ params: { company }, payload }))
  }),
).pipe(Command.withDescription("Change a company's name, group, credentials or sync"))

const groups = Command.make(
  "groups",
  {},
  Effect.fn(function* () {
    const all = yield* (yield* apiClient(CompaniesApi)).groups()
    yield* print(all, () =>
      table(
        all,
        { group: (g) => g.name, companies: (g) => g.companies, "in trouble": (g) => g.troubled },
        "No company is in a group.",
      ),
    )
  }),
).pipe(Command.withDescription("List the groups that companies are in"))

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
  Command.withSubcommands([importFile, add, set, list, groups, show, turn, test, forget, handOver]),
)
