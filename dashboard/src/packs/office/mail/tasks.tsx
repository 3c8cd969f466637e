import { Paperclip, Play } from "lucide-react"
import { useState } from "react"
import { call } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import type { Answer } from "../../../api/routes.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { href } from "../../../lib/address.ts"
import { ActionButton, Toggle } from "../../../ui/actions.tsx"
import { Dialog } from "../../../ui/dialog.tsx"
import { Empty } from "../../../ui/empty.tsx"
import { Card, TwoLines } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Table } from "../../../ui/table.tsx"
import { RelativeTime } from "../../../ui/time.tsx"
import { useCompanyChoices } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { type Account, RemoveButton, type Task, useFound } from "./parts.tsx"
import { TaskButton } from "./task-form.tsx"
import { taskText } from "./task-text.ts"
import { mailText } from "./text.ts"

export function Tasks({ accounts }: { accounts: readonly Account[] }) {
  const text = useText(taskText)
  const query = useLive("GET /mail/tasks", {}, { everyMs: 4000 })
  const inboxes = accounts.filter(({ protocol }) => protocol === "imap")
  const add = inboxes.length > 0 && <TaskButton inboxes={inboxes} others={query.data ?? []} />
  return (
    <Card title={text.tasks} aside={add} flush>
      <Loaded query={query}>
        {(tasks) =>
          tasks.length === 0 ? (
            <Empty icon={Paperclip} title={text.empty} hint={add ? text.emptyHint : text.needsAccount} />
          ) : (
            <TaskTable tasks={tasks} inboxes={inboxes} />
          )
        }
      </Loaded>
    </Card>
  )
}

function TaskTable({ tasks, inboxes }: { tasks: readonly Task[]; inboxes: readonly Account[] }) {
  const text = useText(taskText)
  const office = useText(officeText)
  const common = useText(commonText)
  const localize = useLocalize()
  const names = new Map(useCompanyChoices().map(({ value, label }) => [value, label]))
  const companyOf = ({ company }: Task) => (company === null ? text.byTaxNumber : names.get(company))
  const failingFirst = tasks.toSorted((a, b) => Number(b.failure !== null) - Number(a.failure !== null))
  const { rows, more } = useFound(failingFirst, (task) => [task.name, task.account, companyOf(task)])
  const turn = ({ name }: Task, active: boolean) =>
    call("PATCH /mail/tasks/:name", { params: { name }, body: { active } }).then(() => ({
      message: text.turned(name, active),
    }))
  return (
    <>
      <Table
        label={text.tasks}
        rows={rows}
        rowKey={({ name }) => name}
        columns={[
          { name: text.task, kind: "main", cell: (task) => <TaskName task={task} /> },
          { name: office.company, kind: "text", unlabelled: true, cell: companyOf },
          {
            name: text.runs,
            kind: "text",
            unlabelled: true,
            cell: ({ runs, nextAt }) => (
              <TwoLines below={nextAt && <RelativeTime at={nextAt} />}>{localize(runs)}</TwoLines>
            ),
          },
          {
            name: text.lastRead,
            cell: ({ checkedAt }) => (checkedAt ? <RelativeTime at={checkedAt} /> : common.never),
          },
          {
            name: text.on,
            cell: (task) => <Toggle label={task.name} on={task.active} action={(on) => turn(task, on)} />,
          },
          { name: common.actions, kind: "action", cell: (task) => <TaskActions task={task} inboxes={inboxes} /> },
        ]}
      />
      {more}
    </>
  )
}

function TaskName({ task: { name, account, mailbox, filter, failure } }: { task: Task }) {
  const localize = useLocalize()
  const reads = [account, mailbox !== "INBOX" && mailbox, filter.from, filter.subject, filter.attachment]
  return (
    <div>
      <TwoLines below={<span translate="no">{reads.filter(Boolean).join(" · ")}</span>}>
        <strong translate="no">{name}</strong>
      </TwoLines>
      {failure && (
        <p className="toned small" data-tone="bad">
          {localize(failure)}
        </p>
      )}
    </div>
  )
}

type Trial = Answer<"POST /mail/tasks/:name/test">

function TaskActions({ task, inboxes }: { task: Task; inboxes: readonly Account[] }) {
  const text = useText(taskText)
  const mail = useText(mailText)
  const [trial, setTrial] = useState<Trial>()
  const params = { name: task.name }
  const run = async () => {
    await call("POST /mail/tasks/:name/run", { params })
    const link = { label: text.openDocuments, href: href(["documents"], { company: task.company }) }
    return { message: text.started(task.name), link }
  }
  return (
    <div className="row">
      <ActionButton label={mail.test} action={() => call("POST /mail/tasks/:name/test", { params }).then(setTrial)} />
      <ActionButton label={text.readNow(task.name)} icon={Play} iconOnly variant="quiet" action={run} />
      {inboxes.some(({ name }) => name === task.account) && <TaskButton task={task} inboxes={inboxes} others={[]} />}
      <RemoveButton
        name={task.name}
        warning={text.removeWarning}
        remove={() => call("DELETE /mail/tasks/:name", { params })}
      />
      {trial && (
        <Dialog title={`${mail.test}: ${task.name}`} onClose={() => setTrial(undefined)}>
          <p>{trial.matching === 0 ? text.noneMatch : text.matching(trial.matching, trial.complete)}</p>
          {trial.examples.map(({ from, subject }, index) => (
            <TwoLines key={index} below={<span translate="no">{from}</span>}>
              <strong translate="no">{subject}</strong>
            </TwoLines>
          ))}
        </Dialog>
      )}
    </div>
  )
}
