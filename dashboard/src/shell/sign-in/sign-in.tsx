import { useQuery } from "@tanstack/react-query"
import { useState } from "react"
import { call, Refused } from "../../api/client.ts"
import { findSession, signInWithToken } from "../../api/session.ts"
import { useText } from "../../i18n/catalog.ts"
import { Button } from "../../ui/button.tsx"
import { InvalidInput } from "../../ui/explain.ts"
import { Field } from "../../ui/inputs.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { Entrance, EntranceForm } from "./entrance.tsx"
import { signInText } from "./text.ts"

export function SignIn() {
  const text = useText(signInText)
  const ways = useQuery({ queryKey: ["ways to sign in"], queryFn: () => call("GET /sign-in", {}) })
  const [prefersToken, setPrefersToken] = useState(false)
  return (
    <Entrance title={text.signIn}>
      <Loaded query={ways}>
        {({ password, token, host }) => (
          <>
            {password && !prefersToken ? <ByPassword /> : token ? <ByToken /> : host && <ByHost />}
            {host && (password || token) && <p className="muted small">{text.hostHint}</p>}
            {password && token && (
              <Button
                label={prefersToken ? text.usePassword : text.useToken}
                variant="quiet"
                onClick={() => setPrefersToken(!prefersToken)}
              />
            )}
          </>
        )}
      </Loaded>
    </Entrance>
  )
}

function ByPassword() {
  const text = useText(signInText)
  const signIn = async (field: (name: string) => string) => {
    await call("POST /session", { body: { name: field("name"), password: field("password") } })
    if (!(await findSession())) throw new InvalidInput(text.noCookie)
  }
  return (
    <>
      <EntranceForm submitLabel={text.signIn} action={signIn}>
        <Field label={text.userName} name="name" autoComplete="username" maxLength={200} required autoFocus />
        <Field label={text.password} name="password" type="password" autoComplete="current-password" required />
      </EntranceForm>
      <p className="muted small">{text.forgotten}</p>
    </>
  )
}

function ByToken() {
  const text = useText(signInText)
  const signIn = async (field: (name: string) => string) => {
    const wrongToken = new InvalidInput(text.wrongToken)
    // A header cannot carry every character, so such a token is wrong without asking.
    if (/[^ -~]/.test(field("token"))) throw wrongToken
    await signInWithToken(field("token"), field("name")).catch((error: unknown) => {
      throw error instanceof Refused ? wrongToken : error
    })
  }
  return (
    <EntranceForm submitLabel={text.signIn} action={signIn}>
      <p className="muted">{text.tokenHint}</p>
      <Field label={text.token} name="token" type="password" autoComplete="current-password" required autoFocus />
      <Field label={text.yourName} name="name" autoComplete="name" maxLength={100} />
    </EntranceForm>
  )
}

function ByHost() {
  const text = useText(signInText)
  const goOn = async () => {
    if (!(await findSession())) throw new InvalidInput(text.notYet)
  }
  return (
    <EntranceForm submitLabel={text.goOn} action={goOn}>
      <p className="muted">{text.hostHint}</p>
    </EntranceForm>
  )
}
