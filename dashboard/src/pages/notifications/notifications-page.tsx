import { BellOff, Check, CheckCheck } from "lucide-react"
import { call } from "../../api/client.ts"
import { currentData, useLive } from "../../api/live.ts"
import type { Item } from "../../api/routes.ts"
import { useSession } from "../../api/session.ts"
import { labelOf, useLocalize, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href, replaceQuery, useAddress } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { ActionButton } from "../../ui/actions.tsx"
import { Badge, Dot, type Tone } from "../../ui/badge.tsx"
import { Segments } from "../../ui/button.tsx"
import { EmptyList } from "../../ui/empty.tsx"
import { ChoiceFilter } from "../../ui/inputs.tsx"
import { Page } from "../../ui/layout.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { useSteadyRows } from "../../ui/steady.ts"
import { RelativeTime } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { TenantFilter } from "../jobs/filters.tsx"
import { notificationText } from "./text.ts"

type Notification = Item<"GET /notifications">

const tones = new Map<string, Tone>([
  ["success", "good"],
  ["warning", "warn"],
  ["error", "bad"],
  ["critical", "bad"],
])

/** An administrator can look past her own inbox. */
const useEveryone = () => useAddress().query.whose === "everyone" || undefined

export function NotificationsPage() {
  const text = useText(notificationText)
  const { show, tenant, cursor } = useAddress().query
  const everyone = useEveryone()
  const session = useSession().data
  const notifications = useLive(
    "GET /notifications",
    { query: { unread: show === "unread" || undefined, tenant, everyone, cursor } },
    { everyMs: 4000 },
  )
  return (
    <Page title={useText(sectionText).notifications} subtitle={text.subtitle} actions={<MarkAllRead tenant={tenant} />}>
      <div className="row" role="search">
        <ChoiceFilter name="show" label={text.show} choices={["unread"]} labels={text} />
        {session?.user && session.role === "admin" && (
          <Segments
            label={text.whose}
            value={everyone ? "everyone" : ""}
            options={[
              { value: "", label: text.mine },
              { value: "everyone", label: text.everyone },
            ]}
            onChange={(whose) => replaceQuery({ whose })}
          />
        )}
        <TenantFilter />
      </div>
      <PagedCard query={notifications} empty={<EmptyList icon={BellOff} title={text.empty} hint={text.emptyHint} />}>
        {(items) => <NotificationList notifications={items} />}
      </PagedCard>
    </Page>
  )
}

function MarkAllRead({ tenant }: { tenant: string | undefined }) {
  const text = useText(notificationText)
  const everyone = useEveryone()
  const unread = currentData(
    useLive("GET /notifications/unread", { query: { tenant, everyone } }, { everyMs: 4000 }),
  )?.unread
  if (!unread) return null
  const mark = async () => {
    await call("POST /notifications/read", { body: { tenant, everyone } })
  }
  return (
    <ActionButton route="POST /notifications/read" label={text.markAllRead(unread)} icon={CheckCheck} action={mark} />
  )
}

function NotificationList({ notifications }: { notifications: readonly Notification[] }) {
  const { rows, pointer } = useSteadyRows(notifications, ({ id }) => id)
  return (
    <ul className="items" {...pointer}>
      {rows.map((notification) => (
        <NotificationRow key={notification.id} notification={notification} />
      ))}
    </ul>
  )
}

function NotificationRow({ notification }: { notification: Notification }) {
  const text = useText(notificationText)
  const common = useText(commonText)
  const localize = useLocalize()
  const { id, level, title, message, tenant, createdAt, readAt } = notification
  const data = new Map(Object.entries(notification.data ?? {}))
  const everyone = useEveryone()
  const markRead = async () => {
    await call("POST /notifications/read", { body: { ids: [id], everyone } })
  }
  const subjects = [
    ["jobId", "jobs", common.openJob],
    ["batchId", "batches", common.openBatch],
    ["scheduleId", "schedules", text.openSchedule],
  ] as const
  return (
    <li>
      <div className="notification">
        <div>
          {!readAt && (
            <span role="img" aria-label={text.unread}>
              <Dot tone="accent" />{" "}
            </span>
          )}
          {readAt ? localize(title) : <strong>{localize(title)}</strong>}{" "}
          <Badge tone={tones.get(level)}>{labelOf(text.levels, level)}</Badge>
        </div>
        <p className="muted">{localize(message)}</p>
        <p className="row muted small">
          <RelativeTime at={createdAt} />
          {tenant && <Tenant id={tenant} />}
          {subjects.map(([field, section, label]) => {
            const subject = data.get(field)
            return (
              typeof subject === "number" && (
                <a key={field} className="link" href={href([section, subject])}>
                  {label}
                </a>
              )
            )
          })}
        </p>
      </div>
      {!readAt && (
        <ActionButton
          route="POST /notifications/read"
          label={text.markRead}
          icon={Check}
          iconOnly
          variant="quiet"
          action={markRead}
        />
      )}
    </li>
  )
}
