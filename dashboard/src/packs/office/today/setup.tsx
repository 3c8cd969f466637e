import { slowly, useLive } from "../../../api/live.ts"
import { useCan } from "../../../api/session.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { href } from "../../../lib/address.ts"
import { Card, Notice, TwoLines } from "../../../ui/layout.tsx"
import { todayText } from "./text.ts"

const pages = { companies: "companies", taxUser: "tax", mail: "mail", rates: "rates" } as const
const steps = ["companies", "taxUser", "mail", "rates"] as const

const useSetup = () => useLive("GET /today/setup", {}, { ...slowly, enabled: useCan()("GET /today/setup") }).data

/** Says that the server lacks its encryption key, before anyone has typed a password in vain. */
export function KeyFault() {
  const text = useText(todayText)
  const localize = useLocalize()
  const fault = useSetup()?.keyFault
  return (
    fault && (
      <Notice tone="bad" title={text.keyFault}>
        {localize(fault)}
      </Notice>
    )
  )
}

/** For administrators: the parts of the office that do nothing yet. */
export function SetupCard() {
  const text = useText(todayText)
  const setup = useSetup()
  const left = steps.filter((step) => setup?.[step] === false)
  if (left.length === 0) return null
  return (
    <Card title={text.setup} flush>
      <ul className="items">
        {left.map((step) => {
          const [name, consequence] = text.steps[step]
          return (
            <li key={step}>
              <TwoLines below={consequence}>
                <strong>{name}</strong>
              </TwoLines>
              <a className="button" href={href([pages[step]])} aria-label={`${text.setUp}: ${name}`}>
                {text.setUp}
              </a>
            </li>
          )
        })}
      </ul>
    </Card>
  )
}
