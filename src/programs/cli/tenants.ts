import { Effect } from "effect"
import { Argument, Command, Prompt } from "effect/cli"
import { inLocale } from "../../domain/text.ts"
import type { Holdings } from "../../services/erasure/holdings.ts"
import { TenantsApi } from "../http/api/tenants.ts"
import { CommandFailed, exitAsFailed } from "./kit/errors.ts"
import { optional, textArgument, textFlag, toggleFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { isAttended, print, printable, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"

const tenant = textArgument("tenant", "The tenant's id")

const list = Command.make(
  "list",
  { search: optional(textFlag("search", "Only with these words in the id or the name")) },
  Effect.fnUntraced(function* ({ search }) {
    const api = yield* apiClient(TenantsApi)
    const rows = yield* allPages((page) => api.list({ query: { search, ...page } }))
    yield* print(rows, () =>
      table(
        rows,
        {
          tenant: (row) => row.tenant,
          name: (row) => row.name,
          state: (row) => (row.erasing ? "being erased" : row.paused ? "paused" : undefined),
        },
        search === undefined ? "No tenants yet. A job gets one with --tenant." : "No tenant matches.",
      ),
    )
  }),
).pipe(Command.withDescription("List the tenants that the engine knows of"))

const giveName = Command.make(
  "name",
  { tenant, name: textArgument("name", "Leave it out to take the name away").pipe(Argument.withDefault(null)) },
  Effect.fnUntraced(function* ({ tenant, name }) {
    const saved = yield* (yield* apiClient(TenantsApi)).setName({ params: { tenant }, payload: { name } })
    yield* print(saved, () => `The tenant "${tenant}" ${name === null ? "has no name" : `is called "${name}"`}.`)
  }),
).pipe(Command.withDescription("Give a tenant the name that notifications and the dashboard show"))

const holdingsText = ({ tenant, held, sources, groups }: Holdings) => [
  table(
    held,
    { what: ({ title, table }) => inLocale(title ?? table, "en"), rows: ({ rows }) => rows },
    `Nothing is held of "${tenant}". To find a tenant's id: cronqueue tenants list --search TEXT`,
  ),
  ...sources.map((source) => `The source "${source}" lists it, and will bring it back unless you take it out there.`),
  ...groups.map((group) => `The group "${group}" has it, and will bring it back unless you take it out there.`),
]

const erase = Command.make(
  "erase",
  {
    tenant,
    yes: toggleFlag("yes", "Erase without asking"),
    dryRun: toggleFlag("dry-run", "Only say what would be erased"),
  },
  Effect.fnUntraced(function* ({ tenant, yes, dryRun }) {
    const params = { tenant }
    if (dryRun || !yes) {
      if (!dryRun && !(yield* isAttended)) {
        return yield* new CommandFailed({
          message: "Erasing cannot be undone. Add --yes to go ahead, or --dry-run to see what it would remove.",
        })
      }
      // The scope lets go of the embedded database, which would otherwise stay locked while the person thinks.
      const found = yield* Effect.scoped(Effect.flatMap(apiClient(TenantsApi), (api) => api.holdings({ params })))
      yield* print(found, () => holdingsText(found))
      if (dryRun) return
      if (!(yield* Prompt.Confirm({ message: printable(`Erase "${tenant}" for good?`) }))) return yield* exitAsFailed
    }
    const erasure = yield* (yield* apiClient(TenantsApi)).erase({ params })
    yield* print(erasure, () => [
      ...holdingsText(erasure),
      erasure.finished
        ? `The tenant "${tenant}" is erased.`
        : "The erasure is not over: a job is still running, or another instance has a part to do. The engine will finish it.",
    ])
    if (!erasure.finished) yield* exitAsFailed
  }),
).pipe(Command.withDescription("Remove all that the engine and every pack hold of a tenant, for good"))

export const tenants = Command.make("tenants").pipe(Command.withSubcommands([list, giveName, erase]))
