import { CalendarClock, ListChecks } from "lucide-react"
import { type KeyboardEvent, useState } from "react"
import { currentData, rarely, useLive } from "../api/live.ts"
import { useScheduleTitle } from "../api/names.ts"
import { useLocalize, useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { href, idFrom } from "../lib/address.ts"
import { hasWords } from "../lib/fold.ts"
import { useMatchingTenants, useMatchingTypes } from "../pages/jobs/filters.tsx"
import { scheduleText } from "../pages/schedules/text.ts"
import { Dialog } from "../ui/dialog.tsx"
import type { Named } from "../ui/named-filter.tsx"
import { useTenantPage } from "../ui/tenant.tsx"
import type { SearchResult } from "./section.ts"
import { useListedSections } from "./sections.ts"
import { shellText } from "./text.ts"

const EACH_KIND = 4

/** What needs no request: pages, and a job by its id. */
function usePlaces(search: string): readonly SearchResult[] {
  const text = useText(shellText)
  const common = useText(commonText)
  const localize = useLocalize()
  const jobId = idFrom(search.replace(/^#/, ""))
  return [
    ...useListedSections()
      .map(({ name, title, icon }) => ({ icon, label: localize(title), kind: text.page, target: href([name]) }))
      .filter(({ label }) => hasWords(label, search)),
    ...(jobId ? [{ icon: ListChecks, label: common.job(jobId), kind: "", target: href(["jobs", jobId]) }] : []),
  ]
}

function useEngineResults(search: string): readonly SearchResult[] {
  const titleOf = useScheduleTitle()
  const common = useText(commonText)
  const { schedule } = useText(scheduleText)
  const schedules = currentData(useLive("GET /schedules", { query: { search, limit: EACH_KIND } }, rarely))
  // A pack that has pages for the tenants with a name finds those itself.
  const packFindsNamed = useTenantPage() !== undefined
  const tenants = useMatchingTenants(search)?.filter(({ id, name }) => id === name || !packFindsNamed)
  const types = useMatchingTypes(search)
  const jobsBy = (filter: "type" | "tenant", found: readonly Named[] = []) =>
    found.slice(0, EACH_KIND).map(({ id, name }) => ({
      icon: ListChecks,
      label: name,
      kind: common[filter],
      target: href(["jobs"], { [filter]: id }),
    }))
  return [
    ...jobsBy("type", types),
    ...(schedules?.items ?? []).map((found) => ({
      icon: CalendarClock,
      label: titleOf(found),
      kind: schedule,
      target: href(["schedules", found.id]),
    })),
    ...jobsBy("tenant", tenants),
  ]
}

interface ResultsProps {
  readonly search: string
  readonly useSearch: (search: string) => readonly SearchResult[]
  readonly onOpen: () => void
}

function Results({ search, useSearch, onOpen }: ResultsProps) {
  return useSearch(search).map(({ icon: Icon, label, kind, target }) => (
    <li key={target}>
      <a href={target} onClick={onOpen}>
        <Icon />
        {label}
        <span className="muted small">{kind}</span>
      </a>
    </li>
  ))
}

/** The arrows walk the results, and Enter in the box opens the first. */
function onKeyDown(event: KeyboardEvent<HTMLElement>) {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, a")]
  const index = stops.findIndex((stop) => stop === document.activeElement)
  if (event.key === "ArrowDown") stops[index + 1]?.focus()
  else if (event.key === "ArrowUp") stops[index - 1]?.focus()
  else if (event.key === "Enter" && index === 0) stops[1]?.click()
  else return
  event.preventDefault()
}

/** One box that leads to any page, job, type, tenant or schedule, and to what the packs find. */
export function SearchDialog({ onClose }: { onClose: () => void }) {
  const text = useText(shellText)
  const common = useText(commonText)
  const [typed, setTyped] = useState("")
  const search = typed.trim()
  const ofSections = useListedSections().flatMap(({ useSearch }) => useSearch ?? [])
  const searches = search === "" ? [usePlaces] : [usePlaces, ...ofSections, useEngineResults]
  return (
    <Dialog title={common.search} onClose={onClose}>
      <div className="stack tight" role="search" onKeyDown={onKeyDown}>
        <input
          className="input"
          aria-label={common.search}
          placeholder={text.searchHint}
          maxLength={200}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <ul className="results">
          {searches.map((useSearch, index) => (
            <Results key={`${index} of ${ofSections.length}`} search={search} useSearch={useSearch} onOpen={onClose} />
          ))}
        </ul>
        <p className="muted no-results">{text.nothingFound}</p>
      </div>
    </Dialog>
  )
}
