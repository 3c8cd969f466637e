import { useLive } from "../../api/live.ts"
import { labelOf, useText } from "../../i18n/catalog.ts"
import { Reasons } from "../../reasons/reasons.tsx"
import { sectionText } from "../../shell/text.ts"
import { Badge } from "../../ui/badge.tsx"
import { Button } from "../../ui/button.tsx"
import { Card, Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { Table } from "../../ui/table.tsx"
import { doctorText } from "./text.ts"

const tones = { problem: "bad", warning: "warn", ok: "good" } as const
const worstFirst = Object.keys(tones)

export function DoctorPage() {
  const text = useText(doctorText)
  const title = useText(sectionText).doctor
  const query = useLive("GET /doctor", {}, { everyMs: 300_000 })
  return (
    <Page
      title={title}
      subtitle={text.subtitle}
      actions={<Button label={text.again} onClick={() => void query.refetch()} />}
    >
      <Loaded query={query}>
        {({ findings }) => (
          <Card flush>
            <Table
              label={title}
              rows={findings.toSorted((a, b) => worstFirst.indexOf(a.level) - worstFirst.indexOf(b.level))}
              rowKey={({ check, message }) => `${check} ${message}`}
              columns={[
                { name: text.check, kind: "main", cell: ({ check }) => <strong>{labelOf(text.checks, check)}</strong> },
                {
                  name: text.result,
                  unlabelled: true,
                  cell: ({ level }) => <Badge tone={tones[level]}>{text.levels[level]}</Badge>,
                },
                { name: text.finding, kind: "text", unlabelled: true, cell: (found) => <Reasons reasons={[found]} /> },
              ]}
            />
          </Card>
        )}
      </Loaded>
    </Page>
  )
}
