import { Link, Trash2 } from "lucide-react"
import { call } from "../../api/client.ts"
import { slowly, useLive } from "../../api/live.ts"
import { useSession } from "../../api/session.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href, navigate } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { ActionButton, DialogButton } from "../../ui/actions.tsx"
import { Card, Facts, Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { PasswordState } from "./people-page.tsx"
import { SecretDialog } from "./secret.tsx"
import { peopleText } from "./text.ts"
import { Tokens } from "./tokens.tsx"
import { EditButton, useFeatureName, type User, useShowLink } from "./user-form.tsx"

export function UserPage({ id: name }: { id: string }) {
  const back = { label: useText(sectionText).people, href: href(["people"]) }
  return (
    <Loaded query={useLive("GET /users/:name", { params: { name } }, slowly)}>
      {(user) => (
        <Page title={name} back={back} badge={<PasswordState user={user} />} actions={<Actions user={user} />}>
          <UserFacts user={user} />
          <Tokens name={name} />
          <SecretDialog />
        </Page>
      )}
    </Loaded>
  )
}

export function UserFacts({ user: { role, email, groups, tenants, features } }: { user: User }) {
  const text = useText(peopleText)
  const common = useText(commonText)
  const featureName = useFeatureName()
  const tenantList = tenants.map((tenant) => (
    <div key={tenant}>
      <Tenant id={tenant} />
    </div>
  ))
  const rights = [
    [text.groups, groups.join(", ")],
    [text.tenants, tenants.length > 0 && tenantList],
    [text.features, features.map(featureName).join(", ")],
  ] as const
  return (
    <Card title={common.details}>
      <Facts
        facts={[
          [text.role, text.roles[role]],
          [text.email, email],
          ...(role === "admin" ? ([[text.sees, text.everything]] as const) : rights),
        ]}
      />
    </Card>
  )
}

function Actions({ user }: { user: User }) {
  const text = useText(peopleText)
  const showLink = useShowLink()
  const { name } = user
  const isSelf = useSession().data?.user === name
  const newLink = async () => showLink(name, (await call("POST /users/:name/link", { params: { name } })).link)
  const remove = async () => {
    await call("DELETE /users/:name", { params: { name } })
    navigate(href(["people"]))
    return { message: text.removed(name) }
  }
  return (
    <>
      <EditButton user={user} />
      <ActionButton label={text.newLink} icon={Link} action={newLink} />
      {!isSelf && (
        <DialogButton
          button={{ label: text.remove, icon: Trash2 }}
          title={text.removeTitle(name)}
          submitLabel={text.remove}
          action={remove}
        >
          <p>{text.removeWarning}</p>
        </DialogButton>
      )}
    </>
  )
}
