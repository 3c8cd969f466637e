import { useState } from "react"
import { slowly, useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useAddress } from "../../../lib/address.ts"
import { TwoLines } from "../../../ui/layout.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { Table } from "../../../ui/table.tsx"
import { Moment } from "../../../ui/time.tsx"
import { taxUserText } from "./text.ts"

/** The log that NAV's terms let a user see. It is seldom wanted, so it is read only once it is opened. */
export function TaxCalls() {
  const text = useText(taxUserText)
  const { cursor } = useAddress().query
  const [isOpen, setOpen] = useState(cursor !== undefined)
  const calls = useLive("GET /tax/calls", { query: { cursor } }, { ...slowly, enabled: isOpen })
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{text.calls}</summary>
      {isOpen && (
        <PagedCard query={calls} empty={<p className="card-foot muted">{text.noCalls}</p>}>
          {(items) => (
            <Table
              label={text.calls}
              rows={items}
              rowKey={({ id }) => id}
              columns={[
                { name: text.when, unlabelled: true, cell: ({ at }) => <Moment at={at} /> },
                { name: text.user, cell: ({ user }) => <code>{user}</code> },
                { name: text.operation, cell: ({ operation }) => <code>{operation}</code> },
                { name: text.taxNumber, cell: ({ taxNumber }) => taxNumber },
                {
                  name: text.result,
                  kind: "main",
                  cell: ({ result, resultMessage, messageId }) => (
                    <TwoLines
                      below={
                        messageId && (
                          <>
                            {text.messageId}: <code>{messageId}</code>
                          </>
                        )
                      }
                    >
                      <code>{[result, resultMessage].filter(Boolean).join(": ")}</code>
                    </TwoLines>
                  ),
                },
              ]}
            />
          )}
        </PagedCard>
      )}
    </details>
  )
}
