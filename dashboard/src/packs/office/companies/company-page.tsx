import { KeyRound } from "lucide-react"
import { call } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { MINUTE, useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { ActionButton, Toggle } from "../../../ui/actions.tsx"
import { Card, Facts, Notice, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Moment, RelativeTime } from "../../../ui/time.tsx"
import { InvoiceTable } from "../invoices/invoice-table.tsx"
import { ErrorText } from "../../../pages/jobs/error-text.tsx"
import { RecentJobs } from "../../../pages/jobs/recent-jobs.tsx"
import { ScheduleTrouble, SlotsCard, useSchedule } from "../../../pages/schedules/schedule-page.tsx"
import { type Company, obstacleOf, SyncButton, SyncState } from "./sync.tsx"
import { companiesTitle, companyText } from "./text.ts"

/** Answers "why did this company's invoices not arrive?" on one page. */
export function CompanyPage({ id }: { id: string }) {
  const text = useText(companyText)
  const listTitle = useText(companiesTitle)
  const test = async () => {
    const { ok, message } = await call("POST /companies/:company/credentials/test", { params: { company: id } })
    return { message: ok ? text.credentialsWork : message, failed: !ok }
  }
  return (
    <Loaded query={useLive("GET /companies/:company", { params: { company: id } })}>
      {(company) => (
        <Page
          title={company.name}
          badge={<SyncState company={company} />}
          back={{ label: listTitle, href: href(["companies"]) }}
          actions={
            company.hasCredentials && (
              <>
                <ActionButton label={text.test} icon={KeyRound} action={test} />
                <SyncButton company={company.id} />
              </>
            )
          }
        >
          <SyncTrouble company={company} />
          <div className="with-aside">
            <div className="stack">
              {company.scheduleId !== null && <SyncHistory scheduleId={company.scheduleId} />}
              <LatestInvoices company={company.id} />
              <RecentJobs filter={{ tenant: company.id }} hideTenant />
            </div>
            <CompanyFacts company={company} />
          </div>
        </Page>
      )}
    </Loaded>
  )
}

function SyncTrouble({ company }: { company: Company }) {
  const text = useText(companyText)
  const common = useText(commonText)
  const obstacle = obstacleOf(company)
  if (obstacle)
    return (
      <Notice tone="warn" title={text.whyNoInvoices}>
        {text.syncHints[obstacle]}
      </Notice>
    )
  if (!company.syncError) return null
  return (
    <Notice tone="bad" title={text.whyNoInvoices}>
      <p>
        <ErrorText message={company.syncError} jobId={company.lastJobId} />{" "}
        {company.lastJobId && (
          <a className="link" href={href(["jobs", company.lastJobId])}>
            {common.openJob}
          </a>
        )}
      </p>
    </Notice>
  )
}

function SyncHistory({ scheduleId }: { scheduleId: number }) {
  const text = useText(companyText)
  return (
    <Loaded query={useSchedule(scheduleId)}>
      {(schedule) => (
        <>
          <ScheduleTrouble schedule={schedule} />
          <SlotsCard title={text.history} schedule={schedule} />
        </>
      )}
    </Loaded>
  )
}

function LatestInvoices({ company }: { company: string }) {
  const text = useText(companyText)
  const common = useText(commonText)
  const invoices = useLive("GET /invoices", { query: { company, limit: 6 } }).data?.items
  if (!invoices?.length) return null
  return (
    <Card
      title={text.latestInvoices}
      flush
      aside={
        <a className="link" href={href(["invoices"], { company })}>
          {common.showAll}
        </a>
      }
    >
      <InvoiceTable invoices={invoices} hideCompany />
    </Card>
  )
}

function CompanyFacts({ company }: { company: Company }) {
  const text = useText(companyText)
  const common = useText(commonText)
  const format = useFormat()
  const { id, scheduleId, syncedTo, nextSyncAt, notDownloaded } = company
  const toggle = (field: "active" | "digest") => {
    const set = async (on: boolean) => {
      await call("PATCH /companies/:company", { params: { company: id }, body: { [field]: on } })
      return { message: text.changed(company.name) }
    }
    return [text[field], <Toggle key={field} label={text[field]} on={company[field]} action={set} />] as const
  }
  return (
    <Card title={common.details}>
      <Facts
        facts={[
          toggle("active"),
          toggle("digest"),
          [text.taxNumber, company.taxNumber],
          [text.group, company.group],
          [text.interval, format.duration(company.intervalMinutes * MINUTE)],
          [
            text.schedule,
            scheduleId && (
              <a className="link" href={href(["schedules", scheduleId])}>
                #{scheduleId}
              </a>
            ),
          ],
          [text.syncFrom, <Moment key="from" at={company.syncFrom} />],
          [text.syncedTo, syncedTo && <Moment at={syncedTo} />],
          [text.nextSync, !obstacleOf(company) && nextSyncAt && <RelativeTime at={nextSyncAt} />],
          [text.invoices, format.number(company.invoices)],
          [
            text.notDownloaded,
            notDownloaded > 0 && (
              <a className="link" href={href(["invoices"], { company: id, downloaded: false })}>
                {format.number(notDownloaded)}
              </a>
            ),
          ],
        ]}
      />
    </Card>
  )
}
