import { useMutation } from "@tanstack/react-query"
import { KeyRound, Pencil, Plus } from "lucide-react"
import { call } from "../../../api/client.ts"
import { useCan } from "../../../api/session.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { href, navigate } from "../../../lib/address.ts"
import { DialogButton } from "../../../ui/actions.tsx"
import { Button } from "../../../ui/button.tsx"
import { Fieldset } from "../../../ui/choices.tsx"
import { useExplanation } from "../../../ui/explain.ts"
import { Field } from "../../../ui/inputs.tsx"
import { Notice } from "../../../ui/layout.tsx"
import { useGroups } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { formText } from "./form-text.ts"
import { type Company, dayOf } from "./sync.tsx"
import { companyText } from "./text.ts"

type Fields = (name: string) => string

/** A part that is left empty keeps its stored value. */
const technicalUserIn = (field: Fields) => ({
  login: field("login") || undefined,
  password: field("password") || undefined,
  signKey: field("signKey") || undefined,
})

/** Adds a company or, given one, edits it. */
export function CompanyFormButton({ company, primary }: { company?: Company; primary?: boolean }) {
  const text = useText(formText)
  const labels = useText(companyText)
  const office = useText(officeText)
  const localize = useLocalize()
  const can = useCan()
  const groups = useGroups().map(({ name }) => name)
  const storedDay = company && dayOf(Date.parse(company.syncFrom))

  const save = async (field: Fields) => {
    const form = {
      name: field("name"),
      group: field("group"),
      intervalMinutes: Number(field("interval")),
      // The stored value has a time of day, which sending its day back would lose.
      syncFrom: field("syncFrom") === storedDay ? undefined : field("syncFrom") || undefined,
      ...technicalUserIn(field),
    }
    const saved = company
      ? await call("PUT /companies/:company", { params: { company: company.id }, body: form })
      : await call("POST /companies", { body: { ...form, taxNumber: field("taxNumber") } })
    if (!company) navigate(href(["companies", saved.company.id]))
    return { message: [text.saved(saved.company.name), ...saved.warnings.map(localize)].join(" ") }
  }

  if (!can("POST /companies")) return null
  return (
    <DialogButton
      button={{
        label: company ? text.edit : text.add,
        icon: company ? Pencil : Plus,
        variant: primary ? "primary" : undefined,
      }}
      title={company?.name ?? text.add}
      submitLabel={office.save}
      action={save}
    >
      <Field label={text.name} name="name" required maxLength={512} defaultValue={company?.name} />
      <div className="row">
        <Field
          label={labels.taxNumber}
          name="taxNumber"
          required
          placeholder="12345678-2-41"
          readOnly={company !== undefined}
          defaultValue={company?.taxNumber}
        />
        <Field label={office.group} name="group" suggestions={groups} defaultValue={company?.group ?? ""} />
      </div>
      {can("POST /companies/credentials/test") && <TechnicalUser isStored={company?.hasCredentials ?? false} />}
      <div className="row">
        <Field
          label={text.interval}
          name="interval"
          type="number"
          required
          min={1}
          max={1440}
          defaultValue={company?.intervalMinutes ?? 15}
        />
        <Field
          label={labels.syncFrom}
          name="syncFrom"
          type="date"
          min="2010-01-02"
          max="9999-12-31"
          defaultValue={storedDay}
        />
      </div>
    </DialogButton>
  )
}

function TechnicalUser({ isStored }: { isStored: boolean }) {
  const text = useText(formText)
  const labels = useText(companyText)
  const localize = useLocalize()
  const explain = useExplanation("unreachable")
  const test = useMutation({
    mutationFn: (form: FormData) => {
      const field: Fields = (name) => (form.get(name) as string).trim()
      return call("POST /companies/credentials/test", {
        body: { taxNumber: field("taxNumber"), ...technicalUserIn(field) },
      })
    },
  })
  const placeholder = isStored ? text.unchanged : undefined
  const secret = { type: "password", autoComplete: "new-password", placeholder }
  const answer = test.error ? explain(test.error) : localize(test.data?.localized)
  return (
    // An answer is about what was typed when it was asked for.
    <Fieldset legend={text.technicalUser} hint={text.technicalUserHint} onInput={() => test.reset()}>
      <div className="row">
        <Field label={text.login} name="login" placeholder={placeholder} />
        <Field label={text.password} name="password" {...secret} />
      </div>
      <Field label={text.signKey} name="signKey" {...secret} />
      <div>
        <Button
          label={labels.test}
          icon={KeyRound}
          busy={test.isPending}
          onClick={({ currentTarget: { form } }) => form && test.mutate(new FormData(form))}
        />
      </div>
      <div aria-live="polite">{answer && <Notice tone={test.data?.ok ? "good" : "bad"} title={answer} />}</div>
    </Fieldset>
  )
}
