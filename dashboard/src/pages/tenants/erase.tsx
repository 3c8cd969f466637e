import { Trash2 } from "lucide-react"
import { call } from "../../api/client.ts"
import { rarely, useLive } from "../../api/live.ts"
import { useCan } from "../../api/session.ts"
import { useLocalize, useText } from "../../i18n/catalog.ts"
import { useFormat } from "../../i18n/format.ts"
import { navigate } from "../../lib/address.ts"
import { fold } from "../../lib/fold.ts"
import { DialogButton, InvalidInput } from "../../ui/actions.tsx"
import { Field } from "../../ui/inputs.tsx"
import { Facts, Notice } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { tenantText } from "./text.ts"

interface Props {
  readonly tenant: string
  readonly name: string
  /** Where to go once it is gone. */
  readonly afterwards: string
}

const plain = (name: string) => fold(name).replaceAll(/\s+/g, " ").trim()

/** Shows what would go, and has the name typed before it erases. */
export function EraseButton({ tenant, name, afterwards }: Props) {
  const text = useText(tenantText)
  const erase = async (field: (name: string) => string) => {
    if (plain(field("confirmation")) !== plain(name)) throw new InvalidInput(text.mistyped)
    const { finished } = await call("DELETE /tenants/:tenant", { params: { tenant } })
    navigate(afterwards)
    return { message: finished ? text.erased(name) : text.erasureGoesOn(name) }
  }
  return (
    useCan()("DELETE /tenants/:tenant") && (
      <DialogButton
        button={{ label: text.erase, icon: Trash2 }}
        title={text.eraseTitle(name)}
        submitLabel={text.eraseSubmit}
        action={erase}
      >
        <p>{text.eraseWarning}</p>
        <Holdings tenant={tenant} />
        <Field label={text.typeToConfirm(name)} name="confirmation" required />
      </DialogButton>
    )
  )
}

function Holdings({ tenant }: { tenant: string }) {
  const text = useText(tenantText)
  const localize = useLocalize()
  const format = useFormat()
  return (
    <Loaded query={useLive("GET /tenants/:tenant/holdings", { params: { tenant } }, rarely)}>
      {({ held, sources, groups }) => {
        const returns = [...sources.map(text.listedBySource), ...groups.map(text.listedByGroup)]
        return (
          <>
            {held.length === 0 && <p className="muted">{text.nothingHeld}</p>}
            <Facts
              facts={held.flatMap(({ title, rows }) =>
                title ? [[localize(title), format.number(rows)] as const] : [],
              )}
            />
            {returns.length > 0 && (
              <Notice tone="warn" title={text.comesBack}>
                {returns.map((cause) => (
                  <p key={cause}>{cause}</p>
                ))}
              </Notice>
            )}
          </>
        )
      }}
    </Loaded>
  )
}
