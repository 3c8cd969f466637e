import { Building2, CalendarClock, ListChecks, type LucideIcon } from "lucide-react"
import { type KeyboardEvent, useState } from "react"
import { rarely, useLive } from "../api/live.ts"
import { useHasPack } from "../api/session.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { href, idFrom } from "../lib/address.ts"
import { companyText } from "../pages/companies/text.ts"
import { useJobTypes } from "../pages/jobs/filters.tsx"
import { scheduleText } from "../pages/schedules/text.ts"
import { Dialog } from "../ui/dialog.tsx"
import { useSections } from "./sections.ts"
import { sectionText, shellText } from "./text.ts"

interface Result {
  readonly icon: LucideIcon
  readonly label: string
  readonly kind: string
  readonly target: string
}

const EACH_KIND = 4

function useResults(search: string): readonly Result[] {
  const text = useText(shellText)
  const common = useText(commonText)
  const names = useText(sectionText)
  const { company } = useText(companyText)
  const { schedule } = useText(scheduleText)
  const query = { search, limit: EACH_KIND }
  const asking = { ...rarely, enabled: search !== "" }
  const companies = useLive("GET /companies", { query }, { ...rarely, enabled: useHasPack("office") && asking.enabled })
  const schedules = useLive("GET /schedules", { query }, asking)
  const tenants = useLive("GET /tenants", { query: { prefix: search } }, asking)
  // An answer to what was typed before must not be what Enter opens.
  const current = <A,>({ data, isPlaceholderData }: { data: A | undefined; isPlaceholderData: boolean }) =>
    isPlaceholderData ? undefined : data
  const matches = (label: string) => label.toLowerCase().includes(search.toLowerCase())
  const types = useJobTypes().filter((type) => search !== "" && matches(type))
  const jobId = idFrom(search.replace(/^#/, ""))
  const jobsBy = (filter: "type" | "tenant", values: readonly string[] = []) =>
    values
      .slice(0, EACH_KIND)
      .map((label) => ({ icon: ListChecks, label, kind: common[filter], target: href(["jobs"], { [filter]: label }) }))
  return [
    ...useSections().flatMap(({ name, icon }) =>
      matches(names[name]) ? { icon, label: names[name], kind: text.page, target: href([name]) } : [],
    ),
    ...(jobId ? [{ icon: ListChecks, label: common.job(jobId), kind: "", target: href(["jobs", jobId]) }] : []),
    ...(current(companies)?.items ?? []).map(({ id, name }) => ({
      icon: Building2,
      label: name,
      kind: company,
      target: href(["companies", id]),
    })),
    ...jobsBy("type", types),
    ...(current(schedules)?.items ?? []).map(({ id, name }) => ({
      icon: CalendarClock,
      label: name,
      kind: schedule,
      target: href(["schedules", id]),
    })),
    ...jobsBy("tenant", current(tenants)),
  ]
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

/** One box that leads to any page, job, type, tenant, schedule or company. */
export function SearchDialog({ onClose }: { onClose: () => void }) {
  const text = useText(shellText)
  const common = useText(commonText)
  const [typed, setTyped] = useState("")
  const results = useResults(typed.trim())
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
        {results.length === 0 && <p className="muted">{text.nothingFound}</p>}
        <ul className="results">
          {results.map(({ icon: Icon, label, kind, target }) => (
            <li key={target}>
              <a href={target} onClick={onClose}>
                <Icon />
                {label}
                <span className="muted small">{kind}</span>
              </a>
            </li>
          ))}
        </ul>
      </div>
    </Dialog>
  )
}
