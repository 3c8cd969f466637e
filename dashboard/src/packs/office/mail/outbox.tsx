import { Send } from "lucide-react"
import { call } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import type { Item } from "../../../api/routes.ts"
import { useCan } from "../../../api/session.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { oneOf, useAddress } from "../../../lib/address.ts"
import { ActionButton, DialogButton } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { Empty } from "../../../ui/empty.tsx"
import { ChoiceFilter, Field } from "../../../ui/inputs.tsx"
import { Notice, TwoLines } from "../../../ui/layout.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { Table } from "../../../ui/table.tsx"
import { RelativeTime } from "../../../ui/time.tsx"
import { outboxText } from "./text.ts"

type Mail = Item<"GET /outbox">

const states = ["pending", "sent", "failed"] as const
const tones = { pending: "accent", sending: "busy", sent: "good", failed: "bad" } as const

export function Outbox({ canSend }: { canSend: boolean }) {
  const text = useText(outboxText)
  const common = useText(commonText)
  const mayRetry = useCan()("POST /outbox/:id/retry")
  const { state, cursor } = useAddress().query
  const query = useLive("GET /outbox", { query: { state: oneOf(states, state), cursor, limit: 20 } }, { everyMs: 4000 })
  const retry = (id: number) =>
    call("POST /outbox/:id/retry", { params: { id } }).then(() => ({ message: text.queued }))
  const controls = (
    <div className="row">
      <ChoiceFilter name="state" label={common.state} choices={states} labels={text.states} />
      {canSend && <TestMailButton />}
    </div>
  )
  return (
    <>
      {!canSend && <Notice tone="warn" title={text.noSender} />}
      <PagedCard
        title={text.outbox}
        aside={controls}
        query={query}
        empty={<Empty icon={Send} title={state ? common.noMatch : text.empty} hint={text.emptyHint} />}
      >
        {(mails) => (
          <Table
            label={text.outbox}
            rows={mails}
            rowKey={({ id }) => id}
            columns={[
              { name: text.message, kind: "main", cell: (mail) => <Message mail={mail} /> },
              {
                name: common.state,
                unlabelled: true,
                cell: (mail) => <Badge tone={tones[mail.state]}>{text.states[mail.state]}</Badge>,
              },
              { name: common.created, unlabelled: true, cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
              mayRetry && {
                name: common.actions,
                kind: "action",
                cell: (mail) =>
                  mail.state === "failed" && <ActionButton label={text.sendAgain} action={() => retry(mail.id)} />,
              },
            ]}
          />
        )}
      </PagedCard>
    </>
  )
}

function Message({ mail: { subject, to, state, error } }: { mail: Mail }) {
  const text = useText(outboxText)
  return (
    <div>
      <TwoLines below={<span translate="no">{to.join(", ")}</span>}>
        <strong translate="no">{subject}</strong>
      </TwoLines>
      {error && (
        <details className="small">
          <summary className="toned" data-tone={state === "failed" ? "bad" : "warn"}>
            {state === "failed" ? text.refused : text.delayed}
          </summary>
          {/* The server's own words, which its operator will ask for. */}
          <p lang="en" translate="no">
            {error}
          </p>
        </details>
      )}
    </div>
  )
}

function TestMailButton() {
  const text = useText(outboxText)
  const send = async (field: (name: string) => string) => {
    await call("POST /outbox", { body: { to: [field("to")], subject: text.testSubject, text: text.testBody } })
    return { message: text.queued }
  }
  return (
    <DialogButton button={{ label: text.test, icon: Send }} title={text.test} submitLabel={text.send} action={send}>
      <Field label={text.to} name="to" type="email" required maxLength={200} />
    </DialogButton>
  )
}
