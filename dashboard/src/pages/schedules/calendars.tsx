import { slowly, useLive } from "../../api/live.ts"
import type { Item } from "../../api/routes.ts"
import { catalog, useText } from "../../i18n/catalog.ts"
import { useFormat } from "../../i18n/format.ts"
import { href } from "../../lib/address.ts"
import { useNow } from "../../lib/clock.ts"
import { Badge } from "../../ui/badge.tsx"
import { Card } from "../../ui/layout.tsx"
import { Table } from "../../ui/table.tsx"

const calendarText = catalog(
  {
    calendars: "Calendars",
    calendar: "Calendar",
    daysOff: "Next days off",
    workingDays: "Next extra working days",
    listedUntil: "Last listed day",
    runOut: "No day ahead is listed",
  },
  {
    calendars: "Naptárak",
    calendar: "Naptár",
    daysOff: "Következő munkaszüneti napok",
    workingDays: "Következő áthelyezett munkanapok",
    listedUntil: "Utolsó megadott nap",
    runOut: "Nincs megadva jövőbeli nap",
  },
)

const DAYS_SHOWN = 3

/** The calendars of working days that schedules can follow. How their last reads went is among the sources. */
export function Calendars() {
  const text = useText(calendarText)
  const format = useFormat()
  const today = new Date(useNow()).toLocaleDateString("sv")
  const calendars = useLive("GET /calendars", {}, slowly).data
  if (!calendars?.length) return null
  const coming = (dates: readonly string[]) =>
    dates
      .filter((date) => date >= today)
      .slice(0, DAYS_SHOWN)
      .map(format.calendarDate)
      .join(" · ")
  const lastListed = ({ daysOff, workingDays }: Item<"GET /calendars">) => {
    const last = [...daysOff, ...workingDays].toSorted().at(-1)
    return last && (last < today ? <Badge tone="warn">{text.runOut}</Badge> : format.calendarDate(last))
  }
  return (
    <Card title={text.calendars} flush>
      <Table
        label={text.calendars}
        rows={calendars}
        rowKey={({ name }) => name}
        columns={[
          {
            name: text.calendar,
            kind: "main",
            cell: ({ name }) => (
              <a href={href(["schedules"], { source: `calendar:${name}` })}>
                <strong>{name}</strong>
              </a>
            ),
          },
          { name: text.daysOff, kind: "text", cell: ({ daysOff }) => coming(daysOff) },
          { name: text.workingDays, kind: "text", cell: ({ workingDays }) => coming(workingDays) },
          { name: text.listedUntil, kind: "number", cell: lastListed },
        ]}
      />
    </Card>
  )
}
