import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { MailState, NotificationsApi } from "../http/api/notifications.ts"
import { inEnglish } from "./job-text.ts"
import { CommandFailed } from "./kit/errors.ts"
import { idArgument, numberFlag, optional, textFlag, toggleFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { count, print, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"
import { formatTime } from "./kit/time.ts"

const user = optional(textFlag("user", "This recipient's inbox; default the operators', which has everything"))
const limit = numberFlag("limit", "The most to list; default 50").pipe(Flag.withDefault(50))

const tenant = optional(textFlag("tenant", "Only this tenant's"))

const list = Command.make(
  "list",
  {
    user,
    tenant,
    unread: toggleFlag("unread", "Only unread ones"),
    limit,
  },
  Effect.fnUntraced(function* ({ limit, unread, ...filter }) {
    const api = yield* apiClient(NotificationsApi)
    const rows = yield* allPages(
      (page) => api.list({ query: { ...filter, ...page, unread: unread || undefined } }),
      limit,
    )
    const entries = rows.flatMap(({ id, createdAt, level, tenant, title, message, readAt }) => [
      [id, formatTime(createdAt), level, tenant, readAt === null && "unread"].filter(Boolean).join("  "),
      `${inEnglish(title)}\n${inEnglish(message)}`.replaceAll(/^/gm, "    "),
    ])
    yield* print(rows, () => (rows.length === 0 ? "No notifications." : entries))
  }),
).pipe(Command.withDescription("List notifications, newest first"))

const read = Command.make(
  "read",
  {
    ids: idArgument("The notifications' ids").pipe(Argument.atLeast(0)),
    all: toggleFlag("all", "All of them"),
    user,
    tenant,
  },
  Effect.fnUntraced(function* ({ ids, all, user, tenant }) {
    if (all === ids.length > 0) return yield* new CommandFailed({ message: "Give either ids or --all." })
    const result = yield* (yield* apiClient(NotificationsApi)).markRead({
      payload: { ids: all ? undefined : ids, user, tenant },
    })
    yield* print(result, () => `${count(result.unread, "notification")} left unread.`)
  }),
).pipe(Command.withDescription("Mark notifications as read"))

const outbox = Command.make(
  "outbox",
  {
    state: optional(Flag.Literals("state", MailState.literals).pipe(Flag.withDescription("Only in this state"))),
    limit,
  },
  Effect.fnUntraced(function* ({ state, limit }) {
    const api = yield* apiClient(NotificationsApi)
    const rows = yield* allPages((page) => api.outbox({ query: { state, ...page } }), limit)
    yield* print(rows, () =>
      table(
        rows,
        {
          id: (mail) => mail.id,
          created: (mail) => mail.createdAt,
          state: (mail) => mail.state,
          to: (mail) => mail.to.join(", "),
          subject: (mail) => mail.subject,
          error: (mail) => mail.error,
        },
        "No e-mail.",
      ),
    )
  }),
).pipe(Command.withDescription("List outgoing e-mail, newest first"))

export const notifications = Command.make("notifications").pipe(Command.withSubcommands([list, read, outbox]))
