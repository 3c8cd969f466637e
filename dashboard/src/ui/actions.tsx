import { useMutation } from "@tanstack/react-query"
import { Activity, type ReactNode, type SubmitEvent, useRef, useState } from "react"
import { refreshAll } from "../api/live.ts"
import type { Route } from "../api/routes.ts"
import { useCanAct } from "../api/session.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { Badge } from "./badge.tsx"
import { Button, type ButtonProps, isRepeat } from "./button.tsx"
import { Dialog } from "./dialog.tsx"
import { useExplanation } from "./explain.ts"
import { Notice } from "./layout.tsx"
import { useIsStale } from "./stale.tsx"
import { letRowsMove } from "./steady.ts"
import { showToast, type Toast } from "./toasts.tsx"

export { InvalidInput } from "./explain.ts"

// Every control that changes something is built from this file, which is what hides them all from the read token.

/** Gives no toast where the page itself shows that it worked. */
type Action = () => Promise<Toast | void>

/** Runs one action at a time, and none on stale rows. It stays busy until the page shows what the action did. */
function useAction(on: { readonly success?: () => void; readonly failure?: "inline" } = {}) {
  const explain = useExplanation()
  const isStale = useIsStale()
  // React learns that a request is pending only later, and a second press can come before that.
  const isRunning = useRef(false)
  const { mutate, isPending, error } = useMutation({
    mutationFn: (action: Action) => action(),
    onSuccess(toast) {
      if (toast) showToast(toast)
      on.success?.()
    },
    onError: (error) => on.failure !== "inline" && showToast({ message: explain(error), failed: true }),
    async onSettled() {
      await refreshAll()
      isRunning.current = false
      letRowsMove()
    },
  })
  const run = (action: Action) => {
    if (isRunning.current || isStale) return
    isRunning.current = true
    mutate(action)
  }
  return { run, busy: isPending || isStale, failure: error && explain(error) }
}

type ActionButtonProps = ButtonProps & { readonly action: Action }

/** For a request that changes nothing, such as a download, which the read token may make too. */
export function RequestButton({ action, ...button }: ActionButtonProps) {
  const { run, busy } = useAction()
  return <Button {...button} busy={busy} onClick={() => run(action)} />
}

interface Guarded {
  /** Shows it to exactly those who may call this route. Default: to administrators and operators. */
  readonly route?: Route
}

export function ActionButton({ route, ...props }: ActionButtonProps & Guarded) {
  return useCanAct(route) && <RequestButton {...props} />
}

interface Question {
  readonly title: string
  readonly submitLabel: string
  /** The fields to fill in, or what to know before agreeing. */
  readonly children: ReactNode
  readonly action: (field: (name: string) => string) => Promise<Toast>
}

interface DialogProps extends Question {
  readonly onClose: () => void
  /** For Esc and the cross, which are pressed too easily to throw typed text away. */
  readonly onPutAside?: () => void
}

/** A refusal is shown inside the dialog, so that nothing typed is lost. */
function ActionDialog({ title, submitLabel, children, action, onClose, onPutAside = onClose }: DialogProps) {
  const common = useText(commonText)
  const { run, busy, failure } = useAction({ success: onClose, failure: "inline" })
  const onSubmit = (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault()
    const form = new FormData(event.currentTarget)
    const field = (name: string) => {
      const value = form.get(name)
      return typeof value === "string" ? value.trim() : ""
    }
    run(() => action(field))
  }
  return (
    <Dialog title={title} onClose={onPutAside}>
      <form className="stack" onSubmit={onSubmit}>
        {children}
        {failure && (
          <div role="alert">
            <Notice tone="bad" title={failure} />
          </div>
        )}
        <div className="row form-actions">
          <Button label={common.goBack} onClick={onClose} />
          <Button label={submitLabel} type="submit" variant="primary" busy={busy} />
        </div>
      </form>
    </Dialog>
  )
}

/** A button that asks first. */
export function DialogButton({ button, route, ...question }: Question & Guarded & { readonly button: ButtonProps }) {
  const [dialog, setDialog] = useState<"closed" | "open" | "aside">("closed")
  const isStale = useIsStale()
  return (
    useCanAct(route) && (
      <>
        <Button {...button} busy={button.busy || isStale} onClick={() => setDialog("open")} />
        {dialog !== "closed" && (
          <Activity mode={dialog === "open" ? "visible" : "hidden"}>
            <ActionDialog {...question} onClose={() => setDialog("closed")} onPutAside={() => setDialog("aside")} />
          </Activity>
        )}
      </>
    )
  )
}

interface ToggleProps extends Guarded {
  readonly label: string
  readonly on: boolean
  readonly action: (on: boolean) => Promise<Toast>
  /** Where given, flipping the switch asks first. */
  readonly confirm?: { readonly title: string; readonly warning: string; readonly submitLabel: string }
}

export function Toggle({ label, on, action, confirm, route }: ToggleProps) {
  const common = useText(commonText)
  const { run, busy } = useAction()
  const [asking, setAsking] = useState(false)
  if (!useCanAct(route)) return <Badge tone={on ? "accent" : "neutral"}>{on ? common.on : common.off}</Badge>
  const flip = () => action(!on)
  return (
    <>
      <button
        type="button"
        className="toggle"
        role="switch"
        aria-label={label}
        aria-checked={on}
        aria-disabled={busy}
        onClick={(event) => !busy && !isRepeat(event) && (confirm ? setAsking(true) : run(flip))}
      />
      {asking && confirm && (
        <ActionDialog
          title={confirm.title}
          submitLabel={confirm.submitLabel}
          action={flip}
          onClose={() => setAsking(false)}
        >
          <p>{confirm.warning}</p>
        </ActionDialog>
      )}
    </>
  )
}
