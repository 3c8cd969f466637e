import { outage, useLive } from "../api/live.ts"
import { useText } from "../i18n/catalog.ts"
import { useStore } from "../lib/store.ts"
import { ReasonText } from "../reasons/reasons.tsx"
import { useExplanation } from "../ui/explain.ts"
import { Notice } from "../ui/layout.tsx"
import { shellText } from "./text.ts"

/** Why no job at all can start. Undefined until that is known. */
export const useStandstill = () => useLive("GET /status/standstill", {}, { everyMs: 4000 }).data

/** What every page has to say before anything else: that the server is away, or that nothing runs. */
export function Warnings() {
  const text = useText(shellText)
  const explain = useExplanation("unreachable")
  const error = useStore(outage)
  const standstill = useStandstill() ?? []
  return (
    <>
      {error && (
        <div role="alert" className="screen-only">
          <Notice tone="warn" title={text.outage}>
            {explain(error)}
          </Notice>
        </div>
      )}
      {standstill.length > 0 && (
        <div className="screen-only">
          <Notice tone="bad" title={text.standstill}>
            {standstill.map((reason) => (
              <div key={reason.code}>
                <ReasonText reason={reason} />
              </div>
            ))}
          </Notice>
        </div>
      )}
    </>
  )
}
