import { KeyRound } from "lucide-react"
import { call } from "../../api/client.ts"
import { slowly, useLive } from "../../api/live.ts"
import { useSession } from "../../api/session.ts"
import { useText } from "../../i18n/catalog.ts"
import { NewPasswordFields, useNewPassword } from "../../shell/sign-in/new-password.tsx"
import { sectionText } from "../../shell/text.ts"
import { DialogButton } from "../../ui/actions.tsx"
import { NotFound } from "../../ui/empty.tsx"
import { Field } from "../../ui/inputs.tsx"
import { Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { SecretDialog } from "./secret.tsx"
import { peopleText } from "./text.ts"
import { Tokens } from "./tokens.tsx"
import { UserFacts } from "./user-page.tsx"

/** The signed-in user's own rights, password and tokens. */
export function AccountPage() {
  const name = useSession().data?.user
  return name ? <Account name={name} /> : <NotFound />
}

function Account({ name }: { name: string }) {
  return (
    <Page title={useText(sectionText).account} subtitle={name} actions={<ChangePassword />}>
      <Loaded query={useLive("GET /users/:name", { params: { name } }, slowly)}>
        {(user) => <UserFacts user={user} />}
      </Loaded>
      <Tokens name={name} />
      <SecretDialog />
    </Page>
  )
}

function ChangePassword() {
  const text = useText(peopleText)
  const readPassword = useNewPassword()
  const change = async (field: (name: string) => string) => {
    await call("PUT /session/password", { body: { current: field("current"), password: readPassword(field) } })
    return { message: text.passwordChanged }
  }
  return (
    <DialogButton
      route="PUT /session/password"
      button={{ label: text.changePassword, icon: KeyRound }}
      title={text.changePassword}
      submitLabel={text.save}
      action={change}
    >
      <Field label={text.presentPassword} name="current" type="password" autoComplete="current-password" required />
      <NewPasswordFields />
    </DialogButton>
  )
}
