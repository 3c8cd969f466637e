import { KeyRound } from "lucide-react"
import { call } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import { useCan, useIsLimited } from "../../../api/session.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { MINUTE, useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { ActionButton, DialogButton, Toggle } from "../../../ui/actions.tsx"
import { Card, Facts, Notice, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Moment } from "../../../ui/time.tsx"
import { InvoiceTable } from "../invoices/invoice-table.tsx"
import { RecentJobs } from "../../../pages/jobs/recent-jobs.tsx"
import { ScheduleTrouble, SlotsCard, useSchedule } from "../../../pages/schedules/schedule-page.tsx"
import { EraseButton } from "../../../pages/tenants/erase.tsx"
import { officeText } from "../shared/text.ts"
import { CompanyFormButton } from "./company-form.tsx"
import { type Company, NextSync, SyncButton, SyncState, syncTones } from "./sync.tsx"
import { companiesTitle, companyText } from "./text.ts"

/** Answers "why did this company's invoices not arrive?" on one page. */
export function CompanyPage({ id }: { id: string }) {
  const text = useText(companyText)
  const listTitle = useText(companiesTitle)
  const localize = useLocalize()
  // Job types and ids mean nothing to a bookkeeper, who has the cause and the history above them.
  const showsJobs = !useIsLimited()
  const test = async ({ name }: Company) => {
    const { ok, localized } = await call("POST /companies/:company/credentials/test", { params: { company: id } })
    // The page goes on showing a refusal, so the toast need not.
    return { message: `${name}: ${localize(localized)}`, failed: !ok, passing: true }
  }
  return (
    <Loaded query={useLive("GET /companies/:company", { params: { company: id } })}>
      {(company) => (
        <Page
          title={company.name}
          badge={<SyncState company={company} />}
          back={{ label: listTitle, href: href(["companies"]) }}
          actions={
            <>
              <CompanyFormButton company={company} primary={!company.hasCredentials} />
              {company.hasCredentials && (
                <>
                  <ActionButton label={text.test} icon={KeyRound} action={() => test(company)} />
                  <SyncButton company={company.id} />
                </>
              )}
            </>
          }
        >
          <SyncTrouble company={company} />
          <div className="with-aside">
            <div className="stack">
              {company.scheduleId !== null && <SyncHistory scheduleId={company.scheduleId} state={company.state} />}
              <LatestInvoices company={company.id} />
              {showsJobs && <RecentJobs filter={{ tenant: company.id }} hideTenant />}
            </div>
            <div className="stack">
              <CompanyFacts company={company} />
              <div className="row">
                <a className="button" href={href(["tax", company.id])}>
                  {text.tax}
                </a>
                <a className="button" href={href(["labels"], { company: company.id })}>
                  {text.labels}
                </a>
                {company.hasCredentials && <ForgetButton company={company} />}
                <EraseButton tenant={company.id} name={company.name} afterwards={href(["companies"])} />
              </div>
            </div>
          </div>
        </Page>
      )}
    </Loaded>
  )
}

function SyncTrouble({ company }: { company: Company }) {
  const text = useText(companyText)
  const common = useText(commonText)
  const localize = useLocalize()
  const { state, cause, failure } = company
  if (cause === null) return null
  const failedJob = state === "refused" || state === "failing" ? failure?.jobId : undefined
  return (
    <Notice tone={syncTones[state] === "bad" ? "bad" : "warn"} title={text.whyNoInvoices}>
      <p>
        {localize(cause)}{" "}
        {failedJob && (
          <a className="link" href={href(["jobs", failedJob])}>
            {common.openJob}
          </a>
        )}
      </p>
    </Notice>
  )
}

function ForgetButton({ company: { id, name } }: { company: Company }) {
  const text = useText(companyText)
  const forget = async () => {
    await call("DELETE /companies/:company/credentials", { params: { company: id } })
    return { message: text.changed(name) }
  }
  return (
    useCan()("DELETE /companies/:company/credentials") && (
      <DialogButton
        button={{ label: text.forget, variant: "quiet" }}
        title={`${text.forget}: ${name}`}
        submitLabel={text.forget}
        action={forget}
      >
        <p>{text.forgetWarning}</p>
      </DialogButton>
    )
  )
}

function SyncHistory({ scheduleId, state }: { scheduleId: number; state: Company["state"] }) {
  // A schedule knows only of its own runs, so it would go on telling of failures that a remedy has ended.
  const isHeldUp = state === "stopped" || state === "behind"
  const text = useText(companyText)
  return (
    <Loaded query={useSchedule(scheduleId)}>
      {(schedule) => (
        <>
          {isHeldUp && <ScheduleTrouble schedule={schedule} />}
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
  const office = useText(officeText)
  const { id, scheduleId, syncedTo, nextSyncAt, notDownloaded } = company
  const interval = format.duration(company.intervalMinutes * MINUTE)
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
          [office.group, company.group],
          [
            text.interval,
            scheduleId === null ? (
              interval
            ) : (
              <a className="link" href={href(["schedules", scheduleId])}>
                {interval}
              </a>
            ),
          ],
          [text.syncFrom, <Moment key="from" at={company.syncFrom} />],
          [text.syncedTo, syncedTo && <Moment at={syncedTo} />],
          [text.nextSync, nextSyncAt && company.state !== "stopped" && <NextSync company={company} />],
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
