import { useScheduleTitle, useTypeTitle } from "../../api/names.ts"
import { useLocalize, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href } from "../../lib/address.ts"
import { Dot } from "../../ui/badge.tsx"
import { TwoLines } from "../../ui/layout.tsx"
import { stateText, toneOf } from "../../ui/state.tsx"
import { Table } from "../../ui/table.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { RunNowButton, ScheduleBadges, ScheduleToggle } from "./controls.tsx"
import { type Schedule, SlotDots } from "./slots.tsx"
import { scheduleText } from "./text.ts"
import { TimingWords } from "./timing-words.tsx"

/** How many ledger entries a row shows. */
export const RECENT_SLOTS = 14

export function ScheduleTable({ schedules }: { schedules: readonly Schedule[] }) {
  const typeTitleOf = useTypeTitle()
  const titleOf = useScheduleTitle()
  const text = useText(scheduleText)
  const common = useText(commonText)
  const states = useText(stateText)
  const localize = useLocalize()
  return (
    <Table
      label={text.schedule}
      rows={schedules}
      rowKey={({ id }) => id}
      columns={[
        {
          name: text.schedule,
          kind: "main",
          cell: (schedule) => (
            <TwoLines
              below={
                schedule.tenant ? (
                  <Tenant id={schedule.tenant} />
                ) : (
                  localize(schedule.description) ||
                  (titleOf(schedule) === schedule.name && schedule.key !== schedule.type && typeTitleOf(schedule.type))
                )
              }
            >
              <div className="row">
                <a href={href(["schedules", schedule.id])}>
                  <strong>{titleOf(schedule)}</strong>
                </a>
                <ScheduleBadges schedule={schedule} />
              </div>
            </TwoLines>
          ),
        },
        {
          name: text.timing,
          kind: "text",
          unlabelled: true,
          cell: ({ words, timing }) => <TimingWords words={words} zone={timing.zone} />,
        },
        { name: text.recent, unlabelled: true, cell: ({ ledger }) => <SlotDots ledger={ledger} /> },
        {
          name: common.lastRun,
          cell: ({ lastRunAt, lastOutcome, lastJobId }) =>
            lastRunAt &&
            lastOutcome && (
              <a href={lastJobId ? href(["jobs", lastJobId]) : undefined} title={states[lastOutcome]}>
                <Dot tone={toneOf(lastOutcome)} /> <span className="unseen">{states[lastOutcome]}</span>
                <RelativeTime at={lastRunAt} />
              </a>
            ),
        },
        {
          name: common.nextRun,
          cell: ({ nextAt, state }) => state === "active" && nextAt && <RelativeTime at={nextAt} />,
        },
        {
          name: common.actions,
          kind: "action",
          cell: (schedule) =>
            schedule.state !== "retired" && (
              <div className="row">
                <RunNowButton schedule={schedule} inRow />
                <ScheduleToggle schedule={schedule} />
              </div>
            ),
        },
      ]}
    />
  )
}
