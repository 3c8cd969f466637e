import { Effect } from "effect"
import { Notifications, type Run } from "../../../index.ts"
import { inBoth, type Words } from "../shared/words.ts"
import type { TaxKind } from "./results.ts"
import { forints, kindNames } from "./wording.ts"

/** What a query has just found out about a company. */
export interface Finding {
  readonly company: { readonly id: string; readonly name: string }
  readonly kind: TaxKind
  readonly summary: Words
  /** How many things in it the company's users have not heard of. */
  readonly news: number
  /** What the company has to pay by this result, and by the one before. */
  readonly due: string | null
  readonly wasDue: string | null
}

const debtTitle = ({ company: { name }, kind }: Finding, due: string): Words =>
  kind === "account"
    ? { en: `${name} owes ${forints(due)}`, hu: `${name}: ${forints(due, "hu")} adótartozás` }
    : { en: `${name} is ${forints(due)} in arrears`, hu: `${name}: ${forints(due, "hu")} köztartozás` }

/**
 * Tells the company's users. A debt or a missing return is a warning, and is mailed too. Today and its morning mail
 * go on showing it until it is settled.
 */
export const tellOf = Effect.fnUntraced(function* (finding: Finding, run: Run) {
  const { company, kind, summary, news, due, wasDue } = finding
  const notice = { tenant: company.id, message: summary, data: { jobId: run.id, type: run.type, found: news } }
  const topic = `tax ${kind} ${company.id}`
  if (due !== wasDue) yield* Notifications.resolve(topic)

  if (due !== null) {
    const title = debtTitle(finding, due)
    const once = { topic, cause: due }
    yield* Notifications.send({ ...notice, kind: "tax.debt", level: "warning", email: true, title, once })
  } else if (news > 0 && kind === "missing_returns") {
    const title = {
      en: `${company.name} has ${news === 1 ? "a missing return" : `${news} missing returns`}`,
      hu: `${company.name}: ${news} hiányzó bevallás`,
    }
    yield* Notifications.send({ ...notice, kind: "tax.missing", level: "warning", email: true, title })
  } else if (news > 0) {
    // NAV's "no data" is no proof that the debt was paid, so this says only that it is no longer shown.
    const change =
      wasDue === null
        ? { en: "has changed", hu: "változott" }
        : { en: "shows no debt now", hu: "már nem mutat tartozást" }
    const title = inBoth((language) => `${company.name}: ${kindNames[kind][language]} ${change[language]}`)
    yield* Notifications.send({ ...notice, kind: "tax.changed", level: wasDue === null ? "info" : "success", title })
  }
})
