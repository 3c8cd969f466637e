import { useMutation } from "@tanstack/react-query"
import { useState } from "react"
import { Refused } from "../api/client.ts"
import { signIn } from "../api/session.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { Button } from "../ui/button.tsx"
import { Field } from "../ui/inputs.tsx"
import { Notice } from "../ui/layout.tsx"
import { Appearance } from "./appearance.tsx"
import { Brand } from "./brand.tsx"
import { shellText } from "./text.ts"

export function SignIn() {
  const text = useText(shellText)
  const common = useText(commonText)
  const [token, setToken] = useState("")
  const [name, setName] = useState("")
  // A header cannot carry every character, so such a token is wrong without asking.
  const unsendable = /[^ -~]/.test(token.trim())
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => (unsendable ? Promise.reject(new Refused(401, "")) : signIn(token.trim(), name.trim())),
  })
  return (
    <main className="sign-in stack">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault()
          mutate()
        }}
      >
        <Brand />
        <h1>{text.signIn}</h1>
        <p className="muted">{text.signInHint}</p>
        <Field
          label={text.token}
          type="password"
          autoComplete="current-password"
          required
          autoFocus
          value={token}
          onChange={({ target }) => setToken(target.value)}
        />
        <Field
          label={text.yourName}
          autoComplete="name"
          maxLength={100}
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        {error && (
          <div role="alert">
            <Notice tone="bad" title={error instanceof Refused ? text.wrongToken : common.couldNotLoad} />
          </div>
        )}
        <Button label={text.signIn} type="submit" variant="primary" busy={isPending} />
      </form>
      <Appearance />
    </main>
  )
}
