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
import { Outbox, Schedules, Timing } from "../../../index.ts"
import { companyIdOf } from "../companies/company-id.ts"
import { refreshSources } from "../shared/global-schedule.ts"
import { saying } from "../shared/words.ts"
import { findAccount, listAccounts, removeAccount, saveAccount } from "./accounts.ts"
import { type MailAccountInput, MailApi, type MailTaskInput } from "./api.ts"
import { openTicket, startConsent } from "./browser-consent.ts"
import { EmailTask } from "./email-task.ts"
import type { MailServerDown } from "./errors.ts"
import { mayStoreAccount, nameTaken } from "./rights.ts"
import { findTask, forgetFailures, listTasks, removeTask, saveTask, switchTask, timingInWords } from "./tasks.ts"
import { tryAccount, tryTask } from "./trials.ts"

const changed = (action: string, name: string) => Effect.andThen(audit(action, name), refreshSources([EmailTask]))

const asUnavailable = ({ localized }: MailServerDown) => Effect.fail(new Unavailable(saying(localized)))

/** Checks the caller's rights to an account, and gives it with its company's id. */
const permitted = Effect.fnUntraced(function* <A extends Pick<MailAccountInput, "company" | "credentials">>(
  account: A,
) {
  yield* mayStoreAccount(account)
  return { ...account, company: yield* companyIdOf(account.company) }
})

const storeAccount = (name: string, account: MailAccountInput) =>
  saveAccount(name, account).pipe(
    Effect.catchTags({ MailAccountInUse: asConflict, VaultError: asConflict, InvalidMailAccount: asInvalid }),
    Effect.andThen(forgetFailures(name)),
    Effect.andThen(changed("mail-account.save", name)),
  )

/** The company that a task stores documents for. A company's mailbox serves that company alone. */
const companyOfTask = Effect.fnUntraced(function* (task: MailTaskInput) {
  const account = yield* findAccount(task.account).pipe(Effect.catchTag("MailAccountNotFound", asNotFound))
  if (account.protocol !== "imap") {
    return yield* new InvalidRequest(
      saying({
        en: `The account "${account.name}" only sends. A task needs an IMAP account.`,
        hu: `A(z) „${account.name}” fiók csak küld. A feladathoz IMAP-fiók kell.`,
      }),
    )
  }
  const company = (yield* companyIdOf(task.company)) ?? account.company ?? undefined
  if (account.company === null || account.company === company) return company
  return yield* new InvalidRequest(
    saying({
      en: `The account "${account.name}" is another company's mailbox. Its tasks store documents for that company.`,
      hu: `A(z) „${account.name}” fiók másik cég postafiókja. A feladatai csak annak a cégnek gyűjthetnek.`,
    }),
  )
})

export const mailApi = implement(MailApi, {
  listAccounts: () => listAccounts,
  saveAccount: ({ params, payload }) =>
    Effect.flatMap(permitted(payload), (account) => storeAccount(params.name, account)),
  testAccount: ({ params }) =>
    tryAccount(params.name).pipe(
      Effect.catchTags({ MailAccountNotFound: asNotFound, MailServerDown: asUnavailable }),
      Effect.catchTag(["MailLoginRefused", "MailboxMissing", "VaultError"], asConflict),
    ),
  startConsent: ({ params, payload }) =>
    Effect.flatMap(permitted(payload), (input) => startConsent(params.name, input)).pipe(
      Effect.catchTags({ MailAccountNotFound: asNotFound, ConsentFailed: asInvalid }),
      Effect.catchTag(["MailAccountInUse", "VaultError"], asConflict),
    ),
  finishConsent: Effect.fnUntraced(
    function* ({ payload: { ticket, state, code } }) {
      const { name, account, redeem } = yield* openTicket(ticket, state)
      yield* storeAccount(name, { ...(yield* permitted(account)), credentials: yield* redeem(code) })
      return { name }
    },
    Effect.catchTags({ ConsentFailed: asInvalid, MailLoginRefused: asConflict, MailServerDown: asUnavailable }),
  ),
  removeAccount: ({ params }) =>
    removeAccount(params.name).pipe(
      Effect.catchTags({ MailAccountNotFound: asNotFound, MailAccountInUse: asConflict }),
      Effect.andThen(changed("mail-account.remove", params.name)),
    ),

  listTasks: Effect.fnUntraced(function* () {
    const schedules = yield* Schedules.list({ source: EmailTask.name, state: "active" })
    const nextAt = new Map(schedules.map((schedule) => [schedule.key, schedule.nextAt]))
    const tasks = yield* listTasks
    // Hundreds of tasks share a few timings, and putting one into words is slow.
    const timings = new Map(tasks.map(({ timing }) => [JSON.stringify(timing), timing]))
    const inWords = new Map([...timings].map(([key, timing]) => [key, timingInWords(timing)]))
    return tasks.map((task) => ({
      ...task,
      runs: inWords.get(JSON.stringify(task.timing))!,
      nextAt: nextAt.get(task.name) ?? null,
    }))
  }),
  saveTask: Effect.fnUntraced(function* ({ params, payload }) {
    const { zone } = yield* Effect.fromResult(Timing.parse(payload.timing)).pipe(Effect.catch(asInvalid))
    if (!(yield* saveTask(params.name, { ...payload, company: yield* companyOfTask(payload) }, zone))) {
      return yield* new Conflict(saying(nameTaken))
    }
    yield* changed("mail-task.save", params.name)
  }),
  testTask: ({ params }) =>
    tryTask(params.name).pipe(
      Effect.catchTags({ MailTaskNotFound: asNotFound, MailServerDown: asUnavailable }),
      Effect.catchTag(["MailAccountNotFound", "MailLoginRefused", "MailboxMissing", "VaultError"], asConflict),
    ),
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
    if (retried.length === 0) {
      return yield* new Conflict(
        saying({ en: `The outbox has no failed message ${id}.`, hu: "Ez a levél már nincs a sikertelenek között." }),
      )
    }
    yield* audit("mail.retry", `mail ${id}`)
  }),
})
