import { RefreshCw } from "lucide-react"
import { call } from "../../../api/client.ts"
import { useText } from "../../../i18n/catalog.ts"
import { ActionButton } from "../../../ui/actions.tsx"
import { useForints } from "../shared/forints.ts"
import { taxText } from "./text.ts"

const isZero = (amount: string) => !/[1-9]/.test(amount)

/** An amount that stands out if it is a debt, and recedes if it is nothing. */
export function Amount({ amount, isDebt = false }: { amount: string | null | undefined; isDebt?: boolean }) {
  const forints = useForints()
  if (amount === null || amount === undefined) return null
  if (isZero(amount)) return <span className="muted">{forints(amount)}</span>
  return isDebt ? (
    <strong className="toned" data-tone="bad">
      {forints(amount)}
    </strong>
  ) : (
    forints(amount)
  )
}

/** Asks NAV about a company, a group or all. */
export function CheckButton({ company, group }: { company?: string; group?: string | undefined }) {
  const text = useText(taxText)
  const check = async () => ({
    message: text.checkStarted((await call("POST /tax/check", { body: { company, group } })).companies),
  })
  return <ActionButton label={text.check} icon={RefreshCw} variant="primary" action={check} />
}
