import { useQuery } from "@tanstack/react-query"
import { call, Refused } from "../../api/client.ts"
import { startAfresh } from "../../api/session.ts"
import { useText } from "../../i18n/catalog.ts"
import { href } from "../../lib/address.ts"
import { Field } from "../../ui/inputs.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { Entrance, EntranceForm, Failure } from "./entrance.tsx"
import { NewPasswordFields, useNewPassword } from "./new-password.tsx"
import { signInText } from "./text.ts"

/** The page of a one-time link. */
export function SetPassword({ id: secret }: { id: string }) {
  const text = useText(signInText)
  const readPassword = useNewPassword()
  const owner = useQuery({
    queryKey: ["owner of link", secret],
    queryFn: () => call("POST /password-link/check", { body: { secret } }),
    staleTime: "static",
  })
  const save = async (field: (name: string) => string) => {
    await call("POST /password-link/redeem", { body: { secret, password: readPassword(field) } })
    startAfresh()
  }
  return (
    <Entrance title={text.setPassword}>
      {owner.error instanceof Refused ? (
        <>
          <Failure error={owner.error} />
          <a className="button" href={href([])}>
            {text.toSignIn}
          </a>
        </>
      ) : (
        <Loaded query={owner}>
          {({ name }) => (
            <EntranceForm submitLabel={text.save} action={save}>
              <Field label={text.userName} value={name} autoComplete="username" readOnly />
              <NewPasswordFields />
            </EntranceForm>
          )}
        </Loaded>
      )}
    </Entrance>
  )
}
