import { call } from "../../../api/client.ts"
import { slowly, useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { ActionButton, DialogButton } from "../../../ui/actions.tsx"
import { SelectField } from "../../../ui/choices.tsx"
import { Notice } from "../../../ui/layout.tsx"
import { vatText } from "./text.ts"

/** Says when the figures are a whole VAT group's, or only one member's. Other companies see nothing. */
export function VatGroup({ company }: { company: string }) {
  const { group: text, count } = useText(vatText)
  const params = { company }
  const group = useLive("GET /companies/:company/vat-group", { params }, slowly).data
  const limitTo = (limitedTo: string | null) =>
    call("PUT /companies/:company/vat-group", { params, body: { limitedTo } })
  if (group?.limitedTo) {
    const lift = async () => {
      await limitTo(null)
      return { message: text.lifted }
    }
    return (
      <Notice tone="neutral" title={text.limited(group.limitedTo)}>
        <div>
          <ActionButton label={text.lift} action={lift} />
        </div>
      </Notice>
    )
  }
  if (!group?.members.length) return null
  const options = group.members.map(({ taxNumber, invoices }) => ({
    value: taxNumber,
    label: `${taxNumber} (${count(invoices)})`,
  }))
  return (
    <Notice tone="neutral" title={text.whole}>
      <div>
        <DialogButton
          button={{ label: text.limit }}
          title={text.limit}
          submitLabel={text.limit}
          action={async (field) => ({ message: text.removed((await limitTo(field("member"))).removed) })}
        >
          <p>{text.limitHint}</p>
          <SelectField label={text.member} name="member" required options={[{ value: "", label: "" }, ...options]} />
        </DialogButton>
      </div>
    </Notice>
  )
}
