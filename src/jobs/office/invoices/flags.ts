import { Flag } from "effect/cli"
import { optional, textFlag, toggleFlag } from "../../../cli.ts"
import { choiceFlag, dayFlag } from "../companies/file-flags.ts"
import { directions } from "../nav/client/protocol.ts"
import { invoiceKinds, invoiceOrders } from "./api.ts"
import { invoiceFlags } from "./invoice.ts"

export const company = optional(textFlag("company", "Only this company, by id or tax number"))

export const direction = choiceFlag("direction", "inbound (received) or outbound (issued)", directions)

/** Which invoices and in what order, for a list and for its export. */
export const filterFlags = {
  company,
  direction,
  from: optional(dayFlag("from", "On or after this day")),
  to: optional(dayFlag("to", "On or before this day")),
  by: choiceFlag("by", "The date that --from and --to mean: issue (default) or delivery", ["issue", "delivery"]),
  kind: choiceFlag("kind", `One of: ${invoiceKinds.join(", ")}`, invoiceKinds),
  flag: choiceFlag("flag", `One of: ${invoiceFlags.join(", ")}`, invoiceFlags),
  rate: optional(textFlag("rate", "Only with amounts at this VAT rate or case, such as 0.27 or AAM")),
  partner: optional(textFlag("partner", "Part of the other party's name or tax number")),
  label: optional(textFlag("label", "Only with this label")),
  search: optional(textFlag("search", "Part of the number, or of a partner's name or tax number")),
  downloaded: toggleFlag("missing", "Only those that are not downloaded").pipe(
    Flag.map((missing) => (missing ? false : undefined)),
  ),
  document: toggleFlag("no-document", "Only those that no document is matched to").pipe(
    Flag.map((missing) => (missing ? false : undefined)),
  ),
  annulled: toggleFlag("annulled", "Only those that are marked as annulled").pipe(
    Flag.map((only) => only || undefined),
  ),
  sort: choiceFlag("sort", `One of: ${invoiceOrders.join(", ")}. Default: found`, invoiceOrders),
  order: choiceFlag("order", "asc or desc. Default: asc for number and partner, otherwise desc", ["asc", "desc"]),
}
