import { useTenantName, useTypeTitle } from "../api/names.ts"
import type { Answer } from "../api/routes.ts"
import { useLocalize, useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { useFormat } from "../i18n/format.ts"
import { href } from "../lib/address.ts"
import { locale } from "../lib/preferences.ts"
import { useStore } from "../lib/store.ts"
import { hungarianReasons } from "./hungarian.ts"
import { useRemedy } from "./remedies.tsx"

export type Reason = Answer<"GET /jobs/:id/why">["reasons"][number]

const instant = /\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z/g

export function Reasons({ reasons }: { reasons: readonly Reason[] }) {
  return (
    <ul className="stack tight">
      {reasons.map((reason, index) => (
        <li key={`${index} ${reason.code}`}>
          <ReasonText reason={reason} />
        </li>
      ))}
    </ul>
  )
}

/** The facts as a Hungarian sentence has them: names in place of ids, and translations where the server has them. */
function useHungarianFacts(facts: Reason["facts"]): Reason["facts"] {
  const { type, tenant, error = null, reason = null, errorInHungarian, reasonInHungarian } = facts
  const titleOf = useTypeTitle()
  const tenantName = useTenantName(typeof tenant === "string" ? tenant : undefined)
  return {
    ...facts,
    ...(typeof type === "string" && { type: titleOf(type) }),
    ...(tenantName && { tenant: tenantName }),
    error: errorInHungarian ?? error,
    reason: reasonInHungarian ?? reason,
  }
}

/** The server's explanation, with times in the reader's zone. One that has no translation stays in English. */
export function ReasonText({ reason }: { reason: Reason }) {
  const language = useStore(locale)
  const common = useText(commonText)
  const format = useFormat()
  const localize = useLocalize()
  const readable = (sentence: string) =>
    sentence
      .replace(instant, format.moment)
      .split(/`([^`]+)`/)
      .map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>))
  const facts = useHungarianFacts(reason.facts)
  const translate = language === "hu" ? hungarianReasons.get(reason.code) : undefined
  const [message, worded] = translate?.(facts) ?? [
    localize(reason.localized ?? reason.message),
    reason.remedy && localize(reason.localizedRemedy ?? reason.remedy),
  ]
  const own = useRemedy(reason)
  const remedy = own ? own.advice : worded
  const { scheduleId, name, nameInHungarian } = reason.facts
  const jobId = reason.facts.jobId ?? (reason.code === "parent_gone" ? null : reason.facts.job)
  return (
    <>
      {readable(message)} {remedy && <span className="muted">{readable(remedy)}</span>}{" "}
      {jobId && (
        <a className="link" href={href(["jobs", jobId])}>
          {common.openJob}
        </a>
      )}{" "}
      {scheduleId && (
        <a className="link" href={href(["schedules", scheduleId])}>
          {(language === "hu" && nameInHungarian) || name}
        </a>
      )}
      {own?.controls && <div className="row remedy">{own.controls}</div>}
    </>
  )
}
