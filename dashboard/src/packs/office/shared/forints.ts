import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { officeText } from "./text.ts"

/** Writes an exact amount as `1 250 000 Ft`. */
export function useForints(): (amount: string) => string {
  const text = useText(officeText)
  const format = useFormat()
  return (amount) => text.forints(format.amount(amount))
}
