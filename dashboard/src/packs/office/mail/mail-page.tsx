import { slowly, useLive } from "../../../api/live.ts"
import { useCan } from "../../../api/session.ts"
import { useText } from "../../../i18n/catalog.ts"
import { Filter } from "../../../ui/inputs.tsx"
import { Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { KeyFault } from "../today/setup.tsx"
import { Accounts } from "./accounts.tsx"
import { ConsentOutcome } from "./consent.tsx"
import { Outbox } from "./outbox.tsx"
import { Tasks } from "./tasks.tsx"
import { mailText, mailTitle } from "./text.ts"

export function MailPage() {
  const text = useText(mailText)
  const can = useCan()
  const query = useLive("GET /mail/accounts", {}, slowly)
  return (
    <Page title={useText(mailTitle)} subtitle={text.subtitle}>
      <KeyFault />
      <ConsentOutcome />
      <Loaded query={query}>
        {(accounts) => (
          <>
            {accounts.length > 0 && (
              <div className="row" role="search">
                <Filter name="search" label={text.searchHint} />
              </div>
            )}
            <Accounts accounts={accounts} />
            <Tasks accounts={accounts} />
            {can("GET /outbox") && <Outbox canSend={accounts.some(({ protocol }) => protocol === "smtp")} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}
