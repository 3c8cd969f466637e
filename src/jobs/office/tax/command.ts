import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import {
  apiClient,
  CommandFailed,
  count,
  numberFlag,
  optional,
  print,
  table,
  textArgument,
  textFlag,
} from "../../../cli.ts"
import { askSecret } from "../shared/ask-secret.ts"
import { TaxApi, type TaxChange } from "./api.ts"
import { notAnApiKey, splitApiKey } from "./api-key.ts"
import { describeAccount, describeDebt, describeFailures, describeReturns, forints } from "./wording.ts"

const api = apiClient(TaxApi)
const name = textArgument("username", "The user name: the API key's part before its first dash")
const company = optional(textFlag("company", "Only this company: its id or tax number"))
const group = optional(textFlag("group", "Only this group's companies"))
const companies = textFlag("company", "A company that this person represents; repeatable (default all)").pipe(
  Flag.atLeast(0),
)
const noResults = "No results yet. They come each morning, or now with: cronqueue tax check"

const list = Command.make(
  "list",
  { company, group },
  Effect.fn(function* (query) {
    const states = yield* (yield* api).list({ query })
    yield* print(states, () => [
      table(
        states,
        {
          company: (s) => s.company,
          name: (s) => s.name,
          owed: (s) => forints(s.account?.owed),
          overpaid: (s) => forints(s.account?.overpaid),
          arrears: (s) => forints(s.debt?.arrears),
          "missing returns": (s) => s.missingReturns?.length,
          checked: (s) => (s.failures.length > 0 ? "failed" : s.checkedAt),
        },
        noResults,
      ),
      ...states.filter((s) => s.failures.length > 0).map((s) => `\n${s.name}: ${describeFailures(s.failures).en}`),
    ])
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
  { company, group },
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
        "message id": (c) => c.messageId,
        message: (c) => c.resultMessage,
      }),
    )
  }),
).pipe(Command.withDescription("List the calls to NAV M2M of the last 90 days"))

const askForParts = Effect.fnUntraced(function* (username: string) {
  return {
    username,
    password: yield* askSecret("The password", "CRONQUEUE_M2M_PASSWORD"),
    keyFirstHalf: yield* askSecret("The signing key's first half", "CRONQUEUE_M2M_KEY"),
    nonce: yield* askSecret("The nonce", "CRONQUEUE_M2M_NONCE"),
  }
})

/** The four parts of the API key: from their own variables where those are set, and otherwise from the whole key. */
const askForKey = Effect.fnUntraced(function* (username: string) {
  if (process.env["CRONQUEUE_M2M_PASSWORD"]) return yield* askForParts(username)
  const parts = splitApiKey(username) ?? splitApiKey(yield* askSecret("The API key", "CRONQUEUE_M2M_API_KEY"))
  if (parts === undefined) return yield* new CommandFailed({ message: notAnApiKey.en })
  if (username === parts.username || splitApiKey(username) !== undefined) return parts
  return yield* new CommandFailed({
    message: `The API key is that of ${parts.username}, its first part, and not that of ${username}.`,
  })
})

const addUser = Command.make(
  "add",
  { username: name, clientId: textFlag("client-id", "The client id of the program registered with NAV"), companies },
  Effect.fn(function* ({ username, ...given }) {
    const clientSecret = yield* askSecret("The client secret", "CRONQUEUE_M2M_CLIENT_SECRET")
    const key = yield* askForKey(username)
    yield* (yield* api).addUser({ payload: { ...given, clientSecret, ...key } })
    yield* print({ name: key.username, activated: true }, () => `${key.username} is stored and activated with NAV.`)
  }),
).pipe(
  Command.withShortDescription("Store a user's credentials and activate them"),
  Command.withDescription(
    "Store a user's credentials and activate them. Asks for the client secret and the API key, or reads CRONQUEUE_M2M_CLIENT_SECRET and CRONQUEUE_M2M_API_KEY. In place of the key, CRONQUEUE_M2M_PASSWORD, CRONQUEUE_M2M_KEY and CRONQUEUE_M2M_NONCE give its parts",
  ),
)

const setUser = Command.make(
  "set",
  { name, companies },
  Effect.fn(function* ({ name, companies }) {
    yield* (yield* api).setUser({ params: { name }, payload: { companies } })
    yield* print({ name, companies }, () => `${name} represents ${companies.join(", ") || "all companies"}.`)
  }),
).pipe(Command.withDescription("Change the companies that a user represents"))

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
  Command.withSubcommands([addUser, listUsers, setUser, testUser, removeUser]),
)

export const tax = Command.make("tax").pipe(Command.withSubcommands([list, show, check, calls, users]))
