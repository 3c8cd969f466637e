import { Pencil, UserPlus } from "lucide-react"
import { useState } from "react"
import { call } from "../../api/client.ts"
import { rarely, useLive } from "../../api/live.ts"
import { usePacks } from "../../api/packs.ts"
import type { Item } from "../../api/routes.ts"
import { useSession } from "../../api/session.ts"
import { useLocalize, useText } from "../../i18n/catalog.ts"
import { navigate, oneOf } from "../../lib/address.ts"
import { locale } from "../../lib/preferences.ts"
import { signInText } from "../../shell/sign-in/text.ts"
import { DialogButton } from "../../ui/actions.tsx"
import { SelectField, TickList, tickedIn } from "../../ui/choices.tsx"
import { Field } from "../../ui/inputs.tsx"
import { Notice } from "../../ui/layout.tsx"
import { showSecret } from "./secret.tsx"
import { TenantPicker } from "./tenant-picker.tsx"
import { peopleText } from "./text.ts"

export type User = Item<"GET /users">

const roles = ["operator", "viewer", "admin"] as const

const languages = [
  { value: "hu", label: "Magyar" },
  { value: "en", label: "English" },
]

/** A feature in words, where its pack has some. */
export function useFeatureName(): (feature: string) => string {
  const localize = useLocalize()
  const names = new Map(usePacks().flatMap(({ features = {} }) => Object.entries(features)))
  return (feature) => localize(names.get(feature) ?? feature)
}

export function useShowLink(): (name: string, link: string) => void {
  const text = useText(peopleText)
  return (name, link) =>
    showSecret({ title: text.linkTitle(name), hint: text.linkHint, value: location.origin + location.pathname + link })
}

/** A list that the form did not show is left as it is. */
function readUser(field: (name: string) => string) {
  const list = (name: string) => (field(name) ? tickedIn(field, name) : undefined)
  return {
    role: oneOf(roles, field("role")) ?? "viewer",
    email: field("email") || null,
    locale: oneOf(["hu", "en"], field("locale")),
    groups: list("groups"),
    tenants: list("tenants"),
    features: list("features"),
  }
}

function UserFields({ user, onlyAdmin }: { user: Partial<User>; onlyAdmin: boolean }) {
  const text = useText(peopleText)
  const [role, setRole] = useState(onlyAdmin ? "admin" : (user.role ?? "operator"))
  const offered = onlyAdmin ? (["admin"] as const) : roles
  return (
    <>
      <Field label={text.optionalEmail} name="email" type="email" defaultValue={user.email ?? ""} />
      <SelectField
        label={text.mailLanguage}
        name="locale"
        options={languages}
        defaultValue={user.locale ?? locale.get()}
      />
      <SelectField
        label={text.role}
        name="role"
        options={offered.map((value) => ({ value, label: text.roles[value] }))}
        value={role}
        onChange={({ target }) => setRole(oneOf(roles, target.value) ?? role)}
      />
      <p className="muted small">{text.roleHints[role]}</p>
      {role !== "admin" && <RightsFields user={user} />}
    </>
  )
}

function RightsFields({ user: { groups = [], tenants = [], features = [] } }: { user: Partial<User> }) {
  const text = useText(peopleText)
  const featureName = useFeatureName()
  const knownGroups = useLive("GET /groups", { query: { limit: 1000 } }, rarely).data?.items ?? []
  const knownFeatures = useLive("GET /features", {}, rarely).data ?? []
  const groupOptions = [...new Set([...knownGroups.map(({ name }) => name), ...groups])]
    .toSorted(new Intl.Collator(locale.get()).compare)
    .map((value) => ({ value, label: value }))
  const featureOptions = knownFeatures.map((value) => ({ value, label: featureName(value) }))
  return (
    <>
      {groupOptions.length > 0 && (
        <TickList legend={text.groups} hint={text.groupsHint} name="groups" options={groupOptions} initial={groups} />
      )}
      <TenantPicker initial={tenants} />
      {featureOptions.length > 0 && (
        <TickList legend={text.features} name="features" options={featureOptions} initial={features} />
      )}
    </>
  )
}

/** With `recipient`, it makes a user of someone who has only been notified so far. */
export function InviteButton({ recipient }: { recipient?: Partial<User> }) {
  const text = useText(peopleText)
  const { userName } = useText(signInText)
  const showLink = useShowLink()
  // Whoever got in without a credential is shut out by the first user, so that user has to be herself.
  const isFirst = useSession().data?.signedIn === false
  const invite = async (field: (name: string) => string) => {
    const { name, link } = await call("POST /users", { body: { name: field("name").normalize(), ...readUser(field) } })
    if (isFirst) navigate(link)
    else showLink(name, link)
    return { message: text.invited(name) }
  }
  return (
    <DialogButton
      button={{ label: text.invite, icon: UserPlus, variant: recipient ? "quiet" : "primary" }}
      title={text.inviteTitle}
      submitLabel={text.makeLink}
      action={invite}
    >
      {isFirst && <Notice tone="warn" title={text.firstUser} />}
      <Field
        label={userName}
        name="name"
        required
        maxLength={200}
        defaultValue={recipient?.name}
        readOnly={recipient !== undefined}
      />
      <UserFields user={recipient ?? {}} onlyAdmin={isFirst} />
    </DialogButton>
  )
}

export function EditButton({ user, iconOnly }: { user: User; iconOnly?: boolean }) {
  const text = useText(peopleText)
  const { name } = user
  const isSelf = useSession().data?.user === name
  const save = async (field: (name: string) => string) => {
    await call("PATCH /users/:name", { params: { name }, body: readUser(field) })
    return { message: text.saved(name) }
  }
  return (
    <DialogButton
      button={
        iconOnly
          ? { label: text.editTitle(name), icon: Pencil, iconOnly, variant: "quiet" }
          : { label: text.edit, icon: Pencil }
      }
      title={text.editTitle(name)}
      submitLabel={text.save}
      action={save}
    >
      <UserFields user={user} onlyAdmin={isSelf} />
    </DialogButton>
  )
}
