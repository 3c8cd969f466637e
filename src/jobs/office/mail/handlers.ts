import { Effect } from "effect"
import {
  asConflict,
  asInvalid,
  asNotFound,
  audit,
  Conflict,
  implement,
  InvalidRequest,
  Unavailable,
} from "../../../http.ts"
import { Outbox, Timing } from "../../../index.ts"
import { companyIdOf } from "../companies/company-id.ts"
import { refreshSources } from "../shared/global-schedule.ts"
import { findAccount, listAccounts, loginOf, removeAccount, saveAccount } from "./accounts.ts"
import { MailApi } from "./api.ts"
import { EmailTask } from "./email-task.ts"
import { Imap } from "./imap.ts"
import { Smtp } from "./smtp.ts"
import { findTask, listTasks, removeTask, saveTask, switchTask } from "./tasks.ts"

const changed = (action: string, name: string) => Effect.andThen(audit(action, name), refreshSources([EmailTask]))

const tryLogin = Effect.fnUntraced(function* (name: string) {
  const account = yield* findAccount(name)
  const login = yield* loginOf(account)
  if (account.protocol === "imap") yield* Imap.use((imap) => imap.open(login, "INBOX"))
  else yield* (yield* Smtp.use((smtp) => smtp.open(login))).verify
}, Effect.scoped)

export const mailApi = implement(MailApi, {
  listAccounts: () => listAccounts,
  saveAccount: ({ params, payload }) =>
    saveAccount(params.name, payload).pipe(
      Effect.catchTag(["MailAccountInUse", "VaultError"], asConflict),
      Effect.andThen(changed("mail-account.save", params.name)),
    ),
  testAccount: ({ params }) =>
    tryLogin(params.name).pipe(
      Effect.catchTag("MailAccountNotFound", asNotFound),
      Effect.catchTag(["MailLoginRefused", "MailboxMissing", "VaultError"], asConflict),
      Effect.catchTag("MailServerDown", ({ message }) => new Unavailable({ message })),
    ),
  removeAccount: ({ params }) =>
    removeAccount(params.name).pipe(
      Effect.catchTags({ MailAccountNotFound: asNotFound, MailAccountInUse: asConflict }),
      Effect.andThen(changed("mail-account.remove", params.name)),
    ),

  listTasks: () => listTasks,
  saveTask: Effect.fnUntraced(function* ({ params, payload }) {
    const { zone } = yield* Effect.fromResult(Timing.parse(payload.timing)).pipe(Effect.catch(asInvalid))
    const account = yield* findAccount(payload.account).pipe(Effect.catchTag("MailAccountNotFound", asNotFound))
    if (account.protocol !== "imap") {
      return yield* new InvalidRequest({
        message: `The account "${account.name}" only sends. A task needs an IMAP account.`,
      })
    }
    yield* saveTask(params.name, { ...payload, company: yield* companyIdOf(payload.company) }, zone)
    yield* changed("mail-task.save", params.name)
  }),
  switchTask: ({ params, payload }) =>
    switchTask(params.name, payload.active).pipe(
      Effect.catchTag("MailTaskNotFound", asNotFound),
      Effect.andThen(changed(payload.active ? "mail-task.enable" : "mail-task.disable", params.name)),
    ),
  runTask: Effect.fnUntraced(
    function* ({ params }) {
      const { name, company } = yield* findTask(params.name)
      const { id } = yield* EmailTask.enqueue({ task: name }, { tenant: company ?? undefined, key: name })
      yield* audit("mail-task.run", name)
      return { id }
    },
    Effect.catchTags({ MailTaskNotFound: asNotFound, InvalidJob: asInvalid }),
  ),
  removeTask: ({ params }) =>
    removeTask(params.name).pipe(
      Effect.catchTag("MailTaskNotFound", asNotFound),
      Effect.andThen(changed("mail-task.remove", params.name)),
    ),

  send: ({ payload }) => Effect.tap(Outbox.add(payload), ({ id }) => audit("mail.send", `mail ${id}`)),
  retry: Effect.fnUntraced(function* ({ params: { id } }) {
    const retried = yield* Outbox.retry([id])
    if (retried.length === 0) return yield* new Conflict({ message: `The outbox has no failed message ${id}.` })
    yield* audit("mail.retry", `mail ${id}`)
  }),
})
