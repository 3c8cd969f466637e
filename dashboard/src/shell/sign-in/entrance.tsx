import { useMutation } from "@tanstack/react-query"
import { type ReactNode, useEffect } from "react"
import { Button } from "../../ui/button.tsx"
import { useExplanation } from "../../ui/explain.ts"
import { Notice } from "../../ui/layout.tsx"
import { Appearance } from "../appearance.tsx"
import { Brand } from "../brand.tsx"

/** The frame of the pages that come before the dashboard. */
export function Entrance({ title, children }: { title: string; children: ReactNode }) {
  useEffect(() => {
    document.title = `${title} · cronqueue`
  }, [title])
  return (
    <main className="sign-in stack">
      <div className="card stack">
        <Brand />
        <h1>{title}</h1>
        {children}
      </div>
      <Appearance />
    </main>
  )
}

export function Failure({ error }: { error: Error }) {
  const explain = useExplanation("unreachable")
  return (
    <div role="alert">
      <Notice tone="bad" title={explain(error)} />
    </div>
  )
}

interface FormProps {
  readonly submitLabel: string
  readonly action: (field: (name: string) => string) => Promise<unknown>
  readonly children: ReactNode
}

export function EntranceForm({ submitLabel, action, children }: FormProps) {
  const { mutate, isPending, error } = useMutation({ mutationFn: action })
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault()
        const form = new FormData(event.currentTarget)
        if (isPending) return
        mutate((name) => {
          const value = form.get(name)
          return typeof value === "string" ? value.trim() : ""
        })
      }}
    >
      {children}
      {error && <Failure error={error} />}
      <Button label={submitLabel} type="submit" variant="primary" busy={isPending} />
    </form>
  )
}
