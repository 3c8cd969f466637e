import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { apiClient, count, numberFlag, optional, print, table, textArgument, textFlag } from "../../../cli.ts"
import { askSecret } from "../shared/ask-secret.ts"
import { TaxApi, type TaxChange } from "./api.ts"
import { describeAccount, describeDebt, describeReturns, forints } from "./wording.ts"

const api = apiClient(TaxApi)
const name = textArgument("username", "The user name in the API key that NAV issued")
const company = optional(textFlag("company", "Only this company: its id or tax number"))
const noResults = "No results yet. They come each morning, or now with: cronqueue tax check"

const list = Command.make(
  "list",
  { company },
  Effect.fn(function* (query) {
    const states = yield* (yield* api).list({ query })
    yield* print(states, () =>
      table(
        states,
        {
          company: (s) => s.company,
          name: (s) => s.name,
          owed: (s) => forints(s.account?.owed),
          overpaid: (s) => forints(s.account?.overpaid),
          arrears: (s) => forints(s.debt?.arrears),
          "missing returns": (s) => s.missingReturns?.length,
          checked: (s) => s.checkedAt,
        },
        noResults,
      ),
    )
  }),
).pipe(Command.withDescription("Show each company's tax account, tax debt and missing returns"))

const describe = ({ kind, value }: TaxChange) =>
  kind === "account" ? describeAccount(value) : kind === "debt" ? describeDebt(value) : describeReturns(value)

const show = Command.make(
  "show",
  { company: textArgument("company", "Its id or tax number") },
  Effect.fn(function* (params) {
    const changes = yield* (yield* api).history({ params })
    const rows = changes.flatMap((change) =>
      describe(change)
        .en.split("; ")
        .map((words) => ({ ...change, words })),
    )
    yield* print(changes, () =>
      table(
        rows,
        { since: (r) => r.changedAt, what: (r) => r.kind.replace("_", " "), result: (r) => r.words },
        noResults,
      ),
    )
  }),
).pipe(Command.withDescription("Show how one company's results have changed, newest first"))

const check = Command.make(
  "check",
  { company },
  Effect.fn(function* (payload) {
    const queued = yield* (yield* api).check({ payload })
    yield* print(queued, () => `Queued ${count(queued.jobIds.length, "job")}, which serve or the next tick will run.`)
  }),
).pipe(Command.withDescription("Ask NAV now instead of tomorrow morning"))

const calls = Command.make(
  "calls",
  {
    user: optional(textFlag("user", "Only this user's")),
    limit: optional(numberFlag("limit", "At most this many (default 50)", 1, 1000)),
  },
  Effect.fn(function* (query) {
    const { items } = yield* (yield* api).calls({ query })
    yield* print(items, () =>
      table(items, {
        at: (c) => c.at,
        user: (c) => c.user,
        operation: (c) => c.operation,
        "tax number": (c) => c.taxNumber,
        result: (c) => c.result,
      }),
    )
  }),
).pipe(Command.withDescription("List the calls to NAV M2M of the last 90 days"))

const addUser = Command.make(
  "add",
  {
    username: name,
    clientId: textFlag("client-id", "The client id of the program registered with NAV"),
    companies: textFlag("company", "A company that this person represents; repeatable (default all)").pipe(
      Flag.atLeast(0),
    ),
  },
  Effect.fn(function* (given) {
    const payload = {
      ...given,
      clientSecret: yield* askSecret("The client secret", "CRONQUEUE_M2M_CLIENT_SECRET"),
      password: yield* askSecret("The password", "CRONQUEUE_M2M_PASSWORD"),
      keyFirstHalf: yield* askSecret("The signing key's first half", "CRONQUEUE_M2M_KEY"),
      nonce: yield* askSecret("The nonce", "CRONQUEUE_M2M_NONCE"),
    }
    yield* (yield* api).addUser({ payload })
    yield* print({ name: given.username, activated: true }, () => `${given.username} is stored and activated with NAV.`)
  }),
).pipe(
  Command.withShortDescription("Store a user's credentials and activate them"),
  Command.withDescription(
    "Store a user's credentials and activate them. Asks for the secrets, or reads CRONQUEUE_M2M_CLIENT_SECRET, CRONQUEUE_M2M_PASSWORD, CRONQUEUE_M2M_KEY and CRONQUEUE_M2M_NONCE",
  ),
)

const listUsers = Command.make(
  "list",
  {},
  Effect.fn(function* () {
    const users = yield* (yield* api).listUsers()
    yield* print(users, () =>
      table(
        users,
        { user: (u) => u.name, activated: (u) => u.activated, companies: (u) => u.companies?.join(", ") ?? "all" },
        "No NAV M2M users. Add one with: cronqueue tax users add USERNAME --client-id ID",
      ),
    )
  }),
).pipe(Command.withDescription("List users"))

const testUser = Command.make(
  "test",
  { name },
  Effect.fn(function* (params) {
    yield* (yield* api).testUser({ params })
    yield* print({ ...params, activated: true }, () => `NAV M2M accepts ${params.name}.`)
  }),
).pipe(Command.withDescription("Log in, and finish an activation that stopped halfway"))

const removeUser = Command.make(
  "remove",
  { name },
  Effect.fn(function* (params) {
    yield* (yield* api).removeUser({ params })
    yield* print(params, () => `Erased the credentials and the call log of ${params.name}.`)
  }),
).pipe(Command.withDescription("Erase a user's credentials and call log"))

const users = Command.make("users").pipe(
  Command.withDescription("The people in whose name NAV M2M is asked"),
  Command.withSubcommands([addUser, listUsers, testUser, removeUser]),
)

export const tax = Command.make("tax").pipe(Command.withSubcommands([list, show, check, calls, users]))
