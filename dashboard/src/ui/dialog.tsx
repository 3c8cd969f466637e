import { X } from "lucide-react"
import { type ReactNode, useId, useLayoutEffect, useRef } from "react"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { Button } from "./button.tsx"

/** A modal that is open for as long as it is rendered. The browser traps the focus and hands it back. */
export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const common = useText(commonText)
  const titleId = useId()
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const element = dialog.current
    element?.showModal()
    return () => element?.close()
  }, [])
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onCancel={onClose}>
      <div className="stack">
        <h2 id={titleId}>{title}</h2>
        {children}
      </div>
      <div className="dialog-close">
        <Button label={common.close} icon={X} iconOnly variant="quiet" onClick={onClose} />
      </div>
    </dialog>
  )
}
