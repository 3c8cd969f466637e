import { useEffect } from "react"
import { createStore, useStore } from "../../lib/store.ts"
import { Code } from "../../ui/code.tsx"
import { Dialog } from "../../ui/dialog.tsx"

interface Secret {
  readonly title: string
  readonly hint: string
  readonly value: string
}

// The button that made a secret may be gone by the time that it is shown, as the empty list's is.
const shown = createStore<Secret | undefined>(undefined)

/** Shows a link or a token that the server will not give again. The page needs a `SecretDialog`. */
export const showSecret = (secret: Secret) => shown.set(secret)

export function SecretDialog() {
  const secret = useStore(shown)
  useEffect(() => () => shown.set(undefined), [])
  return (
    secret && (
      <Dialog title={secret.title} onClose={() => shown.set(undefined)}>
        <p>{secret.hint}</p>
        <div className="secret">
          <Code>{secret.value}</Code>
        </div>
      </Dialog>
    )
  )
}
