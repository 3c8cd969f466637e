import { useLive } from "../../api/live.ts"
import { useScheduleTitle, useTypeTitle } from "../../api/names.ts"
import type { Answer } from "../../api/routes.ts"
import { useLocalize, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { href, useAddress } from "../../lib/address.ts"
import { Reasons } from "../../reasons/reasons.tsx"
import { sectionText } from "../../shell/text.ts"
import { JsonCard } from "../../ui/code.tsx"
import { Card, Facts, Notice, Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { Pager } from "../../ui/paged-card.tsx"
import { State } from "../../ui/state.tsx"
import { Moment, RelativeTime } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { RecentJobs } from "../jobs/recent-jobs.tsx"
import { BackfillButton, BackfillsCard } from "./backfills.tsx"
import { RunNowButton, ScheduleBadges, ScheduleToggle } from "./controls.tsx"
import { Ledger } from "./ledger.tsx"
import { SlotStrip } from "./slots.tsx"
import { scheduleText } from "./text.ts"
import { TimingWords } from "./timing-words.tsx"

type ScheduleDetail = Answer<"GET /schedules/:id">

/** A day of quarter-hours, and a little more. */
const LEDGER_PAGE = 100

/** A schedule with the page of its ledger that the address names. */
export const useSchedule = (id: number) =>
  useLive("GET /schedules/:id", { params: { id }, query: { ledger: LEDGER_PAGE, before: useAddress().query.cursor } })

export function SchedulePage({ id }: { id: number }) {
  const titleOf = useScheduleTitle()
  const text = useText(scheduleText)
  const common = useText(commonText)
  const sections = useText(sectionText)
  const localize = useLocalize()
  return (
    <Loaded query={useSchedule(id)}>
      {(schedule) => (
        <Page
          title={titleOf(schedule)}
          badge={<ScheduleBadges schedule={schedule} />}
          subtitle={
            <>
              {schedule.description && `${localize(schedule.description)} · `}
              <TimingWords words={schedule.words} zone={schedule.timing.zone} />
            </>
          }
          back={{ label: sections.schedules, href: href(["schedules"]) }}
          actions={
            schedule.state !== "retired" && (
              <>
                <ScheduleToggle schedule={schedule} />
                <BackfillButton schedule={schedule} />
                <RunNowButton schedule={schedule} />
              </>
            )
          }
        >
          <ScheduleTrouble schedule={schedule} />
          <div className="with-aside">
            <div className="stack">
              <BackfillsCard backfills={schedule.backfills} />
              <SlotsCard title={text.slots} schedule={schedule} />
              <RecentJobs filter={{ schedule: id }} hideTenant={schedule.tenant !== null} />
            </div>
            <div className="stack">
              <ScheduleFacts schedule={schedule} />
              {schedule.upcoming.length > 0 && (
                <Card title={text.upcoming}>
                  <ul className="stack tight">
                    {schedule.upcoming.map((at) => (
                      <li key={at} className="row spread">
                        <Moment at={at} />
                        <span className="muted">
                          <RelativeTime at={at} />
                        </span>
                      </li>
                    ))}
                  </ul>
                </Card>
              )}
              <JsonCard title={common.payload} value={schedule.payload} />
            </div>
          </div>
        </Page>
      )}
    </Loaded>
  )
}

const routine = ["next_slot", "job_unfinished", "backfill_running", "schedule_ended"]

export function ScheduleTrouble({ schedule: { why } }: { schedule: ScheduleDetail }) {
  const text = useText(scheduleText)
  return (
    why.reasons.some(({ code }) => !routine.includes(code)) && (
      <Notice tone="warn" title={text.attention}>
        <Reasons reasons={why.reasons} />
      </Notice>
    )
  )
}

export function SlotsCard({
  title,
  schedule: { ledger, upcoming, state },
}: {
  title: string
  schedule: ScheduleDetail
}) {
  const showsPresent = useAddress().query.cursor === undefined
  return (
    <Card title={title} flush>
      <div className="card-body stack">
        {ledger.length > 0 && (
          <SlotStrip ledger={ledger} upcoming={showsPresent && state === "active" ? upcoming.slice(0, 3) : []} />
        )}
        <Ledger ledger={ledger} />
      </div>
      <Pager next={ledger[LEDGER_PAGE - 1]?.from} />
    </Card>
  )
}

function ScheduleFacts({ schedule }: { schedule: ScheduleDetail }) {
  const titleOf = useTypeTitle()
  const text = useText(scheduleText)
  const common = useText(commonText)
  const format = useFormat()
  const { timing, lastRunAt, lastOutcome, lastSuccessAt } = schedule
  const lastRun = lastRunAt && lastOutcome && (
    <>
      <RelativeTime at={lastRunAt} /> <State state={lastOutcome} />
    </>
  )
  return (
    <Card title={common.details}>
      <Facts
        facts={[
          [common.type, titleOf(schedule.type)],
          [common.tenant, schedule.tenant && <Tenant id={schedule.tenant} />],
          [text.group, schedule.group],
          [text.source, <code key="source">{schedule.source}</code>],
          [text.expression, "cron" in timing && <code>{timing.cron}</code>],
          [text.rule, "rrule" in timing && <code>{timing.rrule}</code>],
          [text.calendar, timing.calendar?.name],
          [text.zone, timing.zone],
          [common.lastRun, lastRun ?? common.never],
          [text.lastSuccess, lastSuccessAt && <RelativeTime at={lastSuccessAt} />],
          [
            text.expectWithin,
            schedule.expectWithinSeconds !== null && format.duration(schedule.expectWithinSeconds * 1000),
          ],
          [text.catchUp, text.catchUps[schedule.catchUp]],
          [text.overlap, text.overlaps[schedule.overlap]],
        ]}
      />
    </Card>
  )
}
