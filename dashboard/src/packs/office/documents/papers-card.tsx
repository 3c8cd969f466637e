import { slowly, useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { href } from "../../../lib/address.ts"
import { Card, TwoLines } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { matchText } from "./text.ts"

/** On an invoice's page: the documents that are matched to it or suggested for it. */
export function PapersCard({ invoice, company }: { invoice: number; company: string }) {
  const text = useText(matchText)
  return (
    <Card title={text.papers}>
      <Loaded query={useLive("GET /documents", { query: { invoice } }, slowly)}>
        {({ items }) => (
          <div className="stack tight">
            {items.map(({ id, name, invoices }) => (
              <TwoLines key={id} below={invoices.map((link) => link.id === invoice && text.reasons[link.reason])}>
                <a className="file-name" href={href(["documents", id])}>
                  <strong>{name}</strong>
                </a>
              </TwoLines>
            ))}
            {items.length === 0 && (
              <p className="muted">
                {text.noPapers}{" "}
                <a className="link" href={href(["documents"], { company, match: "missing" })}>
                  {text.findPaper}
                </a>
              </p>
            )}
          </div>
        )}
      </Loaded>
    </Card>
  )
}
