import { labelOf, useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { useForints } from "../shared/forints.ts"
import { invoiceText } from "./text.ts"

export function useMoney(): (amount: string | null, currency?: string | null) => string | null {
  const format = useFormat()
  const forints = useForints()
  return (amount, currency) =>
    amount && (currency === "HUF" ? forints(amount) : [format.amount(amount), currency].filter(Boolean).join("\u00a0"))
}

/** Puts a rate, a case, or the two with a space between, into words. */
export function useRateName(): (...parts: (string | null)[]) => string {
  const text = useText(invoiceText)
  const format = useFormat()
  return (...parts) =>
    parts
      .flatMap((part) => part?.split(" ") ?? [])
      .map((part) => (/^[\d.]+$/.test(part) ? format.percent(Number(part)) : labelOf(text.vatCases, part)))
      .join(" ")
}
