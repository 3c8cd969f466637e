import { useMutation } from "@tanstack/react-query"
import { type ReactNode, type SubmitEvent, useState } from "react"
import { refreshAll } from "../api/live.ts"
import { useCanAct } from "../api/session.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { Badge } from "./badge.tsx"
import { Button, type ButtonProps } from "./button.tsx"
import { Dialog } from "./dialog.tsx"
import { useExplanation } from "./explain.ts"
import { Notice } from "./layout.tsx"
import { showToast, type Toast } from "./toasts.tsx"

export { InvalidInput } from "./explain.ts"

// Every control that changes something is built from this file, which is what hides them all from the read token.

/** Gives no toast where the page itself shows that it worked. */
type Action = () => Promise<Toast | void>

function useAction() {
  const explain = useExplanation()
  return useMutation({
    mutationFn: (action: Action) => action(),
    onSuccess: (toast) => toast && showToast(toast),
    onError: (error) => showToast({ message: explain(error), failed: true }),
    onSettled: refreshAll,
  })
}

type ActionButtonProps = ButtonProps & { readonly action: Action }

/** For a request that changes nothing, such as a download, which the read token may make too. */
export function RequestButton({ action, ...button }: ActionButtonProps) {
  const { mutate, isPending } = useAction()
  return <Button {...button} busy={isPending} onClick={() => mutate(action)} />
}

export function ActionButton(props: ActionButtonProps) {
  return useCanAct() && <RequestButton {...props} />
}

interface Question {
  readonly title: string
  readonly submitLabel: string
  /** The fields to fill in, or what to know before agreeing. */
  readonly children: ReactNode
  readonly action: (field: (name: string) => string) => Promise<Toast>
}

/** A refusal is shown inside the dialog, so that nothing typed is lost. */
function ActionDialog({ title, submitLabel, children, action, onClose }: Question & { readonly onClose: () => void }) {
  const common = useText(commonText)
  const explain = useExplanation()
  const { mutate, isPending, error } = useMutation({
    mutationFn: action,
    onSuccess(toast) {
      showToast(toast)
      onClose()
    },
    onSettled: refreshAll,
  })
  const onSubmit = (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault()
    const form = new FormData(event.currentTarget)
    mutate((name) => {
      const value = form.get(name)
      return typeof value === "string" ? value.trim() : ""
    })
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form className="stack" onSubmit={onSubmit}>
        {children}
        {error && (
          <div role="alert">
            <Notice tone="bad" title={explain(error)} />
          </div>
        )}
        <div className="row form-actions">
          <Button label={common.goBack} onClick={onClose} />
          <Button label={submitLabel} type="submit" variant="primary" busy={isPending} />
        </div>
      </form>
    </Dialog>
  )
}

/** A button that asks first. */
export function DialogButton({ button, ...question }: Question & { readonly button: ButtonProps }) {
  const [asking, setAsking] = useState(false)
  return (
    useCanAct() && (
      <>
        <Button {...button} onClick={() => setAsking(true)} />
        {asking && <ActionDialog {...question} onClose={() => setAsking(false)} />}
      </>
    )
  )
}

interface ToggleProps {
  readonly label: string
  readonly on: boolean
  readonly action: (on: boolean) => Promise<Toast>
  /** Where given, flipping the switch asks first. */
  readonly confirm?: { readonly title: string; readonly warning: string; readonly submitLabel: string }
}

export function Toggle({ label, on, action, confirm }: ToggleProps) {
  const common = useText(commonText)
  const { mutate, isPending } = useAction()
  const [asking, setAsking] = useState(false)
  if (!useCanAct()) return <Badge tone={on ? "accent" : "neutral"}>{on ? common.on : common.off}</Badge>
  const flip = () => action(!on)
  return (
    <>
      <button
        type="button"
        className="toggle"
        role="switch"
        aria-label={label}
        aria-checked={on}
        aria-disabled={isPending}
        onClick={isPending ? undefined : () => (confirm ? setAsking(true) : mutate(flip))}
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
