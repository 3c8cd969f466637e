import { useState } from "react"
import { call } from "../../../api/client.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { oneOf } from "../../../lib/address.ts"
import { DialogButton } from "../../../ui/actions.tsx"
import { Fieldset, SelectField } from "../../../ui/choices.tsx"
import { Field } from "../../../ui/inputs.tsx"
import { useCompanyChoices } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { type Account, formButton, NameField, type Task, useNewName } from "./parts.tsx"
import { taskText } from "./task-text.ts"
import { mailText } from "./text.ts"

const frequencies = ["often", "hourly", "daily", "weekly", "monthly"] as const
const often = { every: "10 minutes" }

/** Undefined for a timing that the form cannot express, such as a cron expression, which it then offers to keep. */
function frequencyOf({ frequency, every, day }: Task["timing"]) {
  if (every === often.every) return "often"
  return day === "last" ? undefined : oneOf(frequencies, frequency)
}

function timingFrom(field: (name: string) => string, old: Task["timing"] = {}): Task["timing"] {
  const frequency = oneOf(frequencies, field("frequency"))
  if (frequency === undefined) return old
  if (frequency === "often") return often
  if (frequency === "hourly") return { frequency, minute: old.frequency === "hourly" ? old.minute : undefined }
  const [hour, minute] = field("at").split(":").map(Number)
  const numberIn = (name: string) => (field(name) ? Number(field(name)) : undefined)
  return { frequency, hour, minute, weekday: numberIn("weekday"), day: numberIn("day"), zone: old.zone }
}

// Swedish dates are written as a date field wants them.
const dayOf = (at: string | number) => new Date(at).toLocaleDateString("sv")

interface Props {
  readonly task?: Task
  readonly inboxes: readonly Account[]
  readonly others: readonly Task[]
}

/** Adds a task or, given one, changes it. */
export function TaskButton({ task, inboxes, others }: Props) {
  const text = useText(taskText)
  const mail = useText(mailText)
  const office = useText(officeText)
  const newName = useNewName(others)
  const save = async (field: (name: string) => string) => {
    const name = task?.name ?? newName(field("name"))
    const given = (fieldName: string) => field(fieldName) || undefined
    const isSameStart = task !== undefined && field("since") === dayOf(task.since)
    const body = {
      account: field("account"),
      company: given("company"),
      mailbox: given("mailbox"),
      filter: { from: given("from"), subject: given("subject"), attachment: given("attachment") },
      timing: timingFrom(field, task?.timing),
      since: isSameStart ? undefined : new Date(`${field("since")}T00:00`).toISOString(),
    }
    await call("PUT /mail/tasks/:name", { params: { name }, body })
    return { message: text.saved(name) }
  }
  const title = task ? mail.edit(task.name) : text.add
  return (
    <DialogButton button={formButton(title, task)} title={title} submitLabel={office.save} action={save}>
      {!task && <NameField example={text.nameExample} />}
      <SourceFields task={task} inboxes={inboxes} />
      <Fieldset legend={text.filter} hint={text.filterHint}>
        <div className="row">
          <Field label={text.from} name="from" defaultValue={task?.filter.from} maxLength={200} />
          <Field label={text.subject} name="subject" defaultValue={task?.filter.subject} maxLength={200} />
        </div>
        <div className="row">
          <Field
            label={text.attachment}
            name="attachment"
            placeholder="*.pdf, *.xml"
            defaultValue={task?.filter.attachment}
            maxLength={200}
          />
          <Field
            label={text.since}
            name="since"
            type="date"
            required
            min="2000-01-01"
            max="2999-12-31"
            defaultValue={dayOf(task?.since ?? Date.now())}
          />
        </div>
      </Fieldset>
      <TimingFields task={task} />
    </DialogButton>
  )
}

function SourceFields({ task, inboxes }: Omit<Props, "others">) {
  const text = useText(taskText)
  const mail = useText(mailText)
  const office = useText(officeText)
  const companies = useCompanyChoices()
  const [account, setAccount] = useState(task?.account ?? inboxes[0]?.name)
  const owner = inboxes.find(({ name }) => name === account)?.company
  return (
    <>
      <div className="row">
        <SelectField
          label={mail.account}
          name="account"
          value={account}
          options={inboxes.map(({ name }) => ({ value: name, label: name }))}
          onChange={({ target }) => setAccount(target.value)}
        />
        <Field
          label={text.mailbox}
          name="mailbox"
          placeholder={text.inbox}
          defaultValue={task?.mailbox === "INBOX" ? "" : task?.mailbox}
          maxLength={200}
        />
      </div>
      <SelectField
        key={owner}
        label={office.company}
        name="company"
        defaultValue={owner ?? task?.company ?? undefined}
        options={
          owner
            ? companies.filter(({ value }) => value === owner)
            : [{ value: "", label: text.byTaxNumber }, ...companies]
        }
      />
    </>
  )
}

function TimingFields({ task }: { task: Task | undefined }) {
  const text = useText(taskText)
  const localize = useLocalize()
  const stored = task ? frequencyOf(task.timing) : "hourly"
  const [frequency, setFrequency] = useState(stored)
  const { hour = task ? 0 : 6, minute = 0, weekday = 1, day = 1 } = task?.timing ?? {}
  const choices = frequencies.map((value) => ({ value, label: text.frequencies[value] }))
  return (
    <div className="row">
      <SelectField
        label={text.runs}
        name="frequency"
        defaultValue={stored}
        options={stored ? choices : [{ value: "", label: localize(task?.runs) }, ...choices]}
        onChange={({ target }) => setFrequency(oneOf(frequencies, target.value))}
      />
      {frequency === "weekly" && (
        <SelectField
          label={text.weekday}
          name="weekday"
          defaultValue={weekday || 7}
          options={text.weekdays.map((label, index) => ({ value: String(index + 1), label }))}
        />
      )}
      {frequency === "monthly" && (
        <Field label={text.day} name="day" type="number" required min={1} max={28} defaultValue={Number(day) || 1} />
      )}
      {oneOf(["daily", "weekly", "monthly"], frequency) && (
        <Field
          label={text.at}
          name="at"
          type="time"
          required
          defaultValue={[hour, minute].map((part) => String(part).padStart(2, "0")).join(":")}
        />
      )}
    </div>
  )
}
