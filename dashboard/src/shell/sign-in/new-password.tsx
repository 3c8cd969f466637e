import { useText } from "../../i18n/catalog.ts"
import { InvalidInput } from "../../ui/explain.ts"
import { Field } from "../../ui/inputs.tsx"
import { signInText } from "./text.ts"

export function NewPasswordFields() {
  const text = useText(signInText)
  const common = { type: "password", autoComplete: "new-password", required: true }
  return (
    <>
      <Field label={text.newPassword} name="password" {...common} />
      <Field label={text.again} name="again" {...common} />
      <p className="muted small">{text.advice}</p>
    </>
  )
}

/** Reads those fields, and refuses a password that was not typed the same way twice. */
export function useNewPassword(): (field: (name: string) => string) => string {
  const text = useText(signInText)
  return (field) => {
    if (field("password") !== field("again")) throw new InvalidInput(text.differ)
    return field("password")
  }
}
