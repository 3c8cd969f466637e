import { CalendarClock } from "lucide-react"
import { useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { oneOf, useAddress } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { EmptyList } from "../../ui/empty.tsx"
import { ChoiceFilter, Filter, FilterChip } from "../../ui/inputs.tsx"
import { Page } from "../../ui/layout.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { TenantFilter, TypeFilter } from "../jobs/filters.tsx"
import { Calendars } from "./calendars.tsx"
import { RECENT_SLOTS, ScheduleTable } from "./schedule-table.tsx"
import { Sources } from "./sources.tsx"
import { scheduleText } from "./text.ts"

const filterStates = ["paused", "inactive", "retired"] as const

const firstSchedule = `schedules:
  nightly-backup:
    type: backup
    cron: "0 3 * * *"`

export function SchedulesPage() {
  const text = useText(scheduleText)
  const common = useText(commonText)
  const { search, type, tenant, source, state, cursor } = useAddress().query
  const query = { search, type, tenant, source, state: oneOf(filterStates, state), cursor, ledger: RECENT_SLOTS }
  return (
    <Page
      title={useText(sectionText).schedules}
      subtitle={text.subtitle}
      actions={<ChoiceFilter name="state" label={common.state} choices={filterStates} labels={text.states} />}
    >
      <div className="row" role="search">
        <Filter name="search" label={common.name} />
        <TypeFilter />
        <TenantFilter />
        {source && <FilterChip name="source" label={`${text.source}: ${source}`} />}
      </div>
      <PagedCard
        query={useLive("GET /schedules", { query }, { everyMs: 4000 })}
        empty={<EmptyList icon={CalendarClock} title={text.empty} hint={text.emptyHint} example={firstSchedule} />}
      >
        {(schedules) => <ScheduleTable schedules={schedules} />}
      </PagedCard>
      <Calendars />
      <Sources />
    </Page>
  )
}
