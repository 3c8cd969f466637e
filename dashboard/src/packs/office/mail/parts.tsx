import { Pencil, Plus, Trash2 } from "lucide-react"
import { useState } from "react"
import type { Item } from "../../../api/routes.ts"
import { useSession } from "../../../api/session.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useAddress } from "../../../lib/address.ts"
import { fold } from "../../../lib/fold.ts"
import { DialogButton, InvalidInput } from "../../../ui/actions.tsx"
import { Button } from "../../../ui/button.tsx"
import { Field } from "../../../ui/inputs.tsx"
import { officeText } from "../shared/text.ts"
import { mailText } from "./text.ts"

export type Account = Item<"GET /mail/accounts">
export type Task = Item<"GET /mail/tasks">

export const useIsAdministrator = () => useSession().data?.role === "admin"

/** The name of a new account or task. One that exists keeps its name, so it has no such field. */
export function NameField({ example }: { example: string }) {
  return <Field label={useText(mailText).name} name="name" placeholder={example} required maxLength={200} />
}

/** The server replaces whatever has the same name, which someone who adds one does not mean. */
export function useNewName(others: readonly { readonly name: string }[]): (name: string) => string {
  const text = useText(mailText)
  return (name) => {
    if (others.some((other) => other.name === name)) throw new InvalidInput(text.nameTaken)
    return name
  }
}

export function RemoveButton({
  name,
  warning,
  remove,
}: {
  name: string
  warning: string
  remove: () => Promise<void>
}) {
  const text = useText(mailText)
  const office = useText(officeText)
  const title = `${office.remove}: ${name}`
  return (
    <DialogButton
      button={{ label: title, icon: Trash2, iconOnly: true, variant: "quiet" }}
      title={title}
      submitLabel={office.remove}
      action={() => remove().then(() => ({ message: text.removed(name) }))}
    >
      <p>{warning}</p>
    </DialogButton>
  )
}

const rowsAtOnce = 20

/** The first of the rows that match the page's search, and a button for more of them. */
export function useFound<Row>(all: readonly Row[], wordsOf: (row: Row) => readonly (string | null | undefined)[]) {
  const office = useText(officeText)
  const [shown, setShown] = useState(rowsAtOnce)
  const search = fold(useAddress().query.search ?? "")
  const found = all.filter((row) => fold(wordsOf(row).join(" ")).includes(search))
  return {
    rows: found.slice(0, shown),
    more: found.length > shown && (
      <div className="card-foot">
        <Button label={office.showMore} onClick={() => setShown(shown * 4)} />
      </div>
    ),
  }
}

/** The button that opens a form: a quiet pencil to edit a row, and a labelled one to add where there is none. */
export const formButton = (label: string, edited: Account | Task | undefined) =>
  edited ? ({ label, icon: Pencil, iconOnly: true, variant: "quiet" } as const) : { label, icon: Plus }
