import {
  Bell,
  Building2,
  CalendarClock,
  Gauge,
  Layers,
  ListChecks,
  type LucideIcon,
  Puzzle,
  ReceiptText,
  ScrollText,
} from "lucide-react"
import { type ComponentType, createElement } from "react"
import { useSession } from "../api/session.ts"
import { idFrom } from "../lib/address.ts"
import { AuditPage } from "../pages/audit/audit-page.tsx"
import { BatchPage } from "../pages/batches/batch-page.tsx"
import { BatchesPage } from "../pages/batches/batches-page.tsx"
import { CompaniesPage } from "../pages/companies/companies-page.tsx"
import { CompanyPage } from "../pages/companies/company-page.tsx"
import { InvoicePage } from "../pages/invoices/invoice-page.tsx"
import { InvoicesPage } from "../pages/invoices/invoices-page.tsx"
import { JobPage } from "../pages/jobs/job-page.tsx"
import { JobsPage } from "../pages/jobs/jobs-page.tsx"
import { NotificationsPage } from "../pages/notifications/notifications-page.tsx"
import { OverviewPage } from "../pages/overview/overview-page.tsx"
import { PluginJobPage } from "../pages/plugins/plugin-job-page.tsx"
import { PluginsPage } from "../pages/plugins/plugins-page.tsx"
import { SchedulePage } from "../pages/schedules/schedule-page.tsx"
import { SchedulesPage } from "../pages/schedules/schedules-page.tsx"
import { NotFound } from "../ui/empty.tsx"
import type { sectionText } from "./text.ts"

export interface Section {
  /** The first segment of its addresses. */
  readonly name: keyof typeof sectionText.en
  readonly icon: LucideIcon
  /** Pressed after `g`. */
  readonly key: string
  /** Shown only where the server has this pack. */
  readonly pack?: string
  readonly List: ComponentType
  /** The page at `name/id`. */
  readonly One?: ComponentType<{ id: string }>
}

/** A page whose id is a number. */
const numbered = (page: ComponentType<{ id: number }>) => (props: { id: string }) => {
  const id = idFrom(props.id)
  return id === undefined ? createElement(NotFound) : createElement(page, { id })
}

const sections: readonly Section[] = [
  { name: "overview", icon: Gauge, key: "o", List: OverviewPage },
  { name: "jobs", icon: ListChecks, key: "j", List: JobsPage, One: numbered(JobPage) },
  { name: "schedules", icon: CalendarClock, key: "s", List: SchedulesPage, One: numbered(SchedulePage) },
  { name: "batches", icon: Layers, key: "b", List: BatchesPage, One: numbered(BatchPage) },
  { name: "companies", icon: Building2, key: "c", pack: "office", List: CompaniesPage, One: CompanyPage },
  { name: "invoices", icon: ReceiptText, key: "i", pack: "office", List: InvoicesPage, One: numbered(InvoicePage) },
  { name: "plugins", icon: Puzzle, key: "p", pack: "plugins", List: PluginsPage, One: PluginJobPage },
  { name: "notifications", icon: Bell, key: "n", List: NotificationsPage },
  { name: "audit", icon: ScrollText, key: "a", List: AuditPage },
]

export function useSections(): readonly Section[] {
  const packs = useSession().data?.packs ?? []
  return sections.filter(({ pack }) => pack === undefined || packs.includes(pack))
}
