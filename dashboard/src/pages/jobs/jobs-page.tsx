import { ListChecks, Search } from "lucide-react"
import { currentData, useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { idFrom, oneOf, useAddress, withQuery } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { Empty, EmptyList } from "../../ui/empty.tsx"
import { Filter, FilterChip } from "../../ui/inputs.tsx"
import { Page } from "../../ui/layout.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { stateText } from "../../ui/state.tsx"
import { ActOnMatches, type JobFilter } from "./bulk-actions.tsx"
import { useCounts } from "./counts.ts"
import { EnqueueButton } from "./enqueue.tsx"
import { TenantFilter, TypeFilter } from "./filters.tsx"
import { SelectableJobs } from "./selectable-jobs.tsx"
import { StateCounts } from "./state-counts.tsx"
import { jobStates } from "./states.ts"
import { jobText } from "./text.ts"

export function JobsPage() {
  const text = useText(jobText)
  const states = useText(stateText)
  const { query } = useAddress()
  const filter: JobFilter = {
    state: oneOf(jobStates, query.state),
    type: query.type,
    tenant: query.tenant,
    search: query.search,
    batch: idFrom(query.batch),
    schedule: idFrom(query.schedule),
    parent: idFrom(query.parent),
  }
  const jobs = useLive("GET /jobs", { query: { ...filter, cursor: query.cursor, brief: true } })
  const totals = useCounts(filter)
  return (
    <Page title={useText(sectionText).jobs} subtitle={text.subtitle} actions={<EnqueueButton />}>
      <StateCounts
        totals={totals}
        current={filter.state}
        linkTo={(state) => withQuery({ state: state === filter.state ? undefined : state })}
      />
      <div className="row" role="search">
        <TypeFilter />
        <TenantFilter />
        <Filter name="search" label={text.searchHint} />
        {filter.state && <FilterChip name="state" label={states[filter.state]} />}
        {(["batch", "schedule", "parent"] as const).map(
          (name) => filter[name] && <FilterChip key={name} name={name} label={`${text[name]} #${filter[name]}`} />,
        )}
        {totals && currentData(jobs) && <ActOnMatches filter={filter} totals={totals} />}
      </div>
      <PagedCard
        query={jobs}
        empty={
          jobs.data?.nextCursor ? (
            <Empty icon={Search} title={text.searchGoesOn} hint={text.searchGoesOnHint} />
          ) : (
            <EmptyList
              icon={ListChecks}
              title={text.empty}
              hint={text.emptyHint}
              example="cronqueue enqueue TYPE --payload '{}'"
            />
          )
        }
      >
        {(items) => <SelectableJobs jobs={items} />}
      </PagedCard>
    </Page>
  )
}
