import { UsersRound } from "lucide-react"
import { slowly, useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href, useAddress } from "../../lib/address.ts"
import { locale } from "../../lib/preferences.ts"
import { sectionText } from "../../shell/text.ts"
import { Badge } from "../../ui/badge.tsx"
import { Empty } from "../../ui/empty.tsx"
import { Card, Page, TwoLines } from "../../ui/layout.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { Table } from "../../ui/table.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { SecretDialog } from "./secret.tsx"
import { peopleText } from "./text.ts"
import { EditButton, InviteButton, type User } from "./user-form.tsx"

export function PeoplePage() {
  const text = useText(peopleText)
  const common = useText(commonText)
  const title = useText(sectionText).people
  const users = useLive("GET /users", { query: { limit: 1000, cursor: useAddress().query.cursor } }, slowly)
  const { compare } = new Intl.Collator(locale.get())
  return (
    <Page title={title} subtitle={text.subtitle} actions={<InviteButton />}>
      <PagedCard query={users} empty={<Empty icon={UsersRound} title={text.empty} hint={text.emptyHint} />}>
        {(items) => (
          <Table
            label={title}
            rows={items.toSorted((one, other) => compare(one.name, other.name))}
            rowKey={({ name }) => name}
            columns={[
              {
                name: common.name,
                kind: "main",
                cell: ({ name, email }) => (
                  <TwoLines below={email}>
                    <a href={href(["people", name])}>
                      <strong>{name}</strong>
                    </a>
                  </TwoLines>
                ),
              },
              { name: text.role, unlabelled: true, cell: ({ role }) => text.roles[role] },
              { name: text.sees, kind: "text", cell: (user) => <Reach user={user} /> },
              { name: common.state, unlabelled: true, cell: (user) => <PasswordState user={user} /> },
              { name: common.actions, kind: "action", cell: (user) => <EditButton user={user} iconOnly /> },
            ]}
          />
        )}
      </PagedCard>
      <NotifiedOnly />
      <SecretDialog />
    </Page>
  )
}

export function PasswordState({ user }: { user: User }) {
  const text = useText(peopleText)
  return user.hasPassword ? <Badge tone="good">{text.active}</Badge> : <Badge tone="warn">{text.noPassword}</Badge>
}

function Reach({ user: { role, groups, tenants } }: { user: User }) {
  const text = useText(peopleText)
  if (role === "admin") return text.everything
  if (groups.length + tenants.length === 0) return <Badge tone="warn">{text.nothing}</Badge>
  const [only, another] = tenants
  return (
    <span className="row">
      {groups.map((group) => (
        <Badge key={group}>{group}</Badge>
      ))}
      {another === undefined ? only && <Tenant id={only} /> : text.tenantCount(tenants.length)}
    </span>
  )
}

/** Recipients who have no role. */
function NotifiedOnly() {
  const text = useText(peopleText)
  const common = useText(commonText)
  const recipients = useLive("GET /recipients", { query: { limit: 1000 } }, slowly).data?.items
  const rows = recipients?.filter(({ isUser }) => !isUser) ?? []
  if (rows.length === 0) return null
  return (
    <Card title={text.notifiedOnly} flush>
      <Table
        label={text.notifiedOnly}
        rows={rows}
        rowKey={({ id }) => id}
        columns={[
          { name: common.name, kind: "main", cell: ({ id, email }) => <TwoLines below={email}>{id}</TwoLines> },
          {
            name: common.actions,
            kind: "action",
            cell: ({ id, ...recipient }) => <InviteButton recipient={{ ...recipient, name: id }} />,
          },
        ]}
      />
    </Card>
  )
}
