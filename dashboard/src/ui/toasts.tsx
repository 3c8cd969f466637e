import { CircleAlert, CircleCheck, X } from "lucide-react"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { createStore, useStore } from "../lib/store.ts"
import { Button } from "./button.tsx"

export interface Toast {
  readonly message: string
  readonly failed?: boolean
  /** A failure that the page shows too, so that its toast can go by itself. */
  readonly passing?: boolean
  readonly link?: { readonly label: string; readonly href: string }
}

const toasts = createStore<readonly (Toast & { readonly id: number })[]>([])
let lastId = 0

const dismiss = (id: number) => toasts.set(toasts.get().filter((toast) => toast.id !== id))

/** Reports how an action ended. A failure stays until it is closed. */
export function showToast(toast: Toast): void {
  const id = ++lastId
  toasts.set([...toasts.get().slice(-2), { ...toast, id }])
  if (!toast.failed || toast.passing) setTimeout(() => dismiss(id), 7000)
}

export function Toasts() {
  const common = useText(commonText)
  return (
    <div className="toasts" role="status">
      {useStore(toasts).map(({ id, message, failed, link }) => (
        <div key={id} className="toast" data-tone={failed ? "bad" : "good"}>
          {failed ? <CircleAlert /> : <CircleCheck />}
          <p>
            {message}{" "}
            {link && (
              <a className="link" href={link.href} onClick={() => dismiss(id)}>
                {link.label}
              </a>
            )}
          </p>
          <Button label={common.close} icon={X} iconOnly variant="quiet" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  )
}
