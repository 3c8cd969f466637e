import {
  Bell,
  CalendarClock,
  Gauge,
  Layers,
  ListChecks,
  ScrollText,
  Shapes,
  Stethoscope,
  UserRound,
  UsersRound,
  Workflow,
} from "lucide-react"
import { slowly, useLive } from "../api/live.ts"
import { packOfFile, usePacks } from "../api/packs.ts"
import { useCan, useSession } from "../api/session.ts"
import { type Catalog, catalog } from "../i18n/catalog.ts"
import { AuditPage } from "../pages/audit/audit-page.tsx"
import { BatchPage } from "../pages/batches/batch-page.tsx"
import { BatchesPage } from "../pages/batches/batches-page.tsx"
import { DoctorPage } from "../pages/doctor/doctor-page.tsx"
import { JobPage } from "../pages/jobs/job-page.tsx"
import { JobsPage } from "../pages/jobs/jobs-page.tsx"
import { NotificationsPage } from "../pages/notifications/notifications-page.tsx"
import { OverviewPage } from "../pages/overview/overview-page.tsx"
import { AccountPage } from "../pages/people/account-page.tsx"
import { PeoplePage } from "../pages/people/people-page.tsx"
import { UserPage } from "../pages/people/user-page.tsx"
import { SchedulePage } from "../pages/schedules/schedule-page.tsx"
import { SchedulesPage } from "../pages/schedules/schedules-page.tsx"
import { TenantPage } from "../pages/tenants/tenant-page.tsx"
import { TenantsPage } from "../pages/tenants/tenants-page.tsx"
import { ExecutionPage } from "../pages/workflows/execution-page.tsx"
import { WorkflowsPage } from "../pages/workflows/workflows-page.tsx"
import { numbered, type PackSection, type Section } from "./section.ts"
import { sectionText, shellText } from "./text.ts"

const useProblems: Section["useBadge"] = () => ({
  count: useLive("GET /status", { query: { brief: true } }, slowly).data?.problems.length ?? 0,
  tone: "bad",
})

const useUnread: Section["useBadge"] = () => ({
  count: useLive("GET /notifications/unread", {}, slowly).data?.unread ?? 0,
  tone: "accent",
})

type EngineSection = Omit<Section, "title"> & { readonly name: keyof typeof sectionText.en }

const engineSections: readonly EngineSection[] = [
  { name: "overview", icon: Gauge, key: "o", List: OverviewPage, useBadge: useProblems, needs: "GET /overview" },
  { name: "jobs", icon: ListChecks, key: "j", List: JobsPage, One: numbered(JobPage) },
  { name: "schedules", icon: CalendarClock, key: "s", List: SchedulesPage, One: numbered(SchedulePage) },
  { name: "batches", icon: Layers, key: "b", List: BatchesPage, One: numbered(BatchPage) },
  { name: "workflows", icon: Workflow, key: "w", List: WorkflowsPage, One: ExecutionPage },
  { name: "tenants", icon: Shapes, key: "y", List: TenantsPage, One: TenantPage },
  { name: "notifications", icon: Bell, key: "n", List: NotificationsPage, useBadge: useUnread },
  { name: "people", icon: UsersRound, key: "u", List: PeoplePage, One: UserPage, needs: "GET /users" },
  { name: "account", icon: UserRound, key: "", List: AccountPage, unlisted: true },
  { name: "audit", icon: ScrollText, key: "a", List: AuditPage, needs: "GET /audit" },
  { name: "doctor", icon: Stethoscope, key: "k", List: DoctorPage, adminOnly: true },
]

const ofEngine: readonly Section[] = engineSections.map((section) => ({
  ...section,
  title: catalog(sectionText.en[section.name], sectionText.hu[section.name]),
}))

const bundled = Object.entries(
  import.meta.glob<PackSection>("../packs/*/*/section.ts", { eager: true, import: "default" }),
).toSorted(([, one], [, other]) => one.order - other.order)

const ofPack = ({ name }: { readonly name: string }): readonly Section[] =>
  bundled.filter(([path]) => packOfFile(path) === name).map(([, section]) => section)

function useAllowed(): (section: Section) => boolean {
  const isAdmin = useSession().data?.role === "admin"
  const can = useCan()
  return ({ adminOnly, needs }) => (isAdmin || !adminOnly) && (needs === undefined || can(needs))
}

/** Every section that has an address, also those of a pack that is not set up yet. */
export function useSections(): readonly Section[] {
  return [...ofEngine, ...usePacks().flatMap(ofPack)].filter(useAllowed())
}

export interface MenuGroup {
  readonly heading: Catalog<string>
  readonly sections: readonly Section[]
}

/** The menu, from the top. Its first section is the home page. */
export function useMenu(): readonly MenuGroup[] {
  const allowed = useAllowed()
  const packs = usePacks().filter(({ isSetUp }) => isSetUp)
  const groups = [
    ...packs.flatMap((pack) => (pack.heading ? { heading: pack.heading, sections: ofPack(pack) } : [])),
    {
      heading: catalog(shellText.en.engine, shellText.hu.engine),
      sections: [...ofEngine, ...packs.filter(({ heading }) => !heading).flatMap(ofPack)],
    },
  ]
  return groups.map(({ heading, sections }) => ({
    heading,
    sections: sections.filter((section) => allowed(section) && !section.unlisted),
  }))
}

export const useListedSections = (): readonly Section[] => useMenu().flatMap(({ sections }) => sections)
