import { Plus, Tags, Trash2 } from "lucide-react"
import { useState } from "react"
import { call } from "../../../api/client.ts"
import { slowly, useLive } from "../../../api/live.ts"
import type { Answer, Item } from "../../../api/routes.ts"
import { useIsLimited } from "../../../api/session.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { href, useAddress } from "../../../lib/address.ts"
import { fold } from "../../../lib/fold.ts"
import { DialogButton } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { Button } from "../../../ui/button.tsx"
import { SelectField } from "../../../ui/choices.tsx"
import { EmptyList } from "../../../ui/empty.tsx"
import { Field, Filter } from "../../../ui/inputs.tsx"
import { Card, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Table } from "../../../ui/table.tsx"
import { CompanyFilter, useCompanyChoices } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { labelsTitle, labelText } from "./text.ts"

type Rule = Item<"GET /label-rules">

const everyCompany = "*"
const rowsAtOnce = 100

/** Rules for all companies are the administrators'. */
const useMayRuleAll = () => !useIsLimited()

function useOutcome(): (change: Answer<"POST /label-rules">) => string {
  const text = useText(labelText)
  return ({ queued, relabelled }) => (queued ? text.queued : text.relabelled(relabelled))
}

export function LabelsPage() {
  const text = useText(labelText)
  const office = useText(officeText)
  const common = useText(commonText)
  const { company, search = "" } = useAddress().query
  const [shown, setShown] = useState(rowsAtOnce)
  const query = useLive("GET /label-rules", { query: { company } }, slowly)
  const rules = (query.data ?? [])
    .filter((rule) => fold([rule.label, rule.partner, rule.text].join(" ")).includes(fold(search)))
    .sort((a, b) => Number(b.companyId === everyCompany) - Number(a.companyId === everyCompany) || b.id - a.id)
  return (
    <Page title={useText(labelsTitle)} subtitle={text.subtitle} actions={<AddRuleButton company={company} />}>
      <div className="row" role="search">
        <Filter name="search" label={common.search} />
        <CompanyFilter />
      </div>
      <Card flush>
        <Loaded query={query}>
          {() =>
            rules.length === 0 ? (
              <EmptyList icon={Tags} title={text.empty} hint={text.emptyHint} />
            ) : (
              <Rules rules={rules.slice(0, shown)} />
            )
          }
        </Loaded>
        {rules.length > shown && (
          <div className="card-foot">
            <Button label={office.showMore} onClick={() => setShown(shown * 4)} />
          </div>
        )}
      </Card>
    </Page>
  )
}

function Rules({ rules }: { rules: readonly Rule[] }) {
  const text = useText(labelText)
  const office = useText(officeText)
  const common = useText(commonText)
  const mayRuleAll = useMayRuleAll()
  const names = new Map(useCompanyChoices().map(({ value, label }) => [value, label]))
  const ownCompany = ({ companyId }: Rule) => (companyId === everyCompany ? undefined : companyId)
  return (
    <Table
      label={useText(labelsTitle)}
      rows={rules}
      rowKey={({ id }) => id}
      columns={[
        {
          name: text.label,
          kind: "main",
          cell: (rule) => (
            <a href={href(["invoices"], { label: rule.label, company: ownCompany(rule) })}>
              <strong translate="no">{rule.label}</strong>
            </a>
          ),
        },
        {
          name: office.company,
          kind: "text",
          unlabelled: true,
          cell: (rule) =>
            ownCompany(rule) ? names.get(rule.companyId) : <Badge tone="accent">{office.allCompanies}</Badge>,
        },
        { name: text.partner, kind: "text", cell: ({ partner }) => partner },
        { name: text.text, kind: "text", cell: (rule) => rule.text },
        {
          name: common.actions,
          kind: "action",
          cell: (rule) => (mayRuleAll || ownCompany(rule)) && <RemoveRuleButton rule={rule} />,
        },
      ]}
    />
  )
}

function AddRuleButton({ company }: { company: string | undefined }) {
  const text = useText(labelText)
  const office = useText(officeText)
  const outcome = useOutcome()
  const mayRuleAll = useMayRuleAll()
  const companies = useCompanyChoices()
  const add = async (field: (name: string) => string) => {
    const body = {
      company: field("company"),
      label: field("label"),
      partner: field("partner") || undefined,
      text: field("text") || undefined,
    }
    return { message: `${text.added} ${outcome(await call("POST /label-rules", { body }))}` }
  }
  return (
    <DialogButton
      button={{ label: text.add, icon: Plus, variant: "primary" }}
      title={text.add}
      submitLabel={office.save}
      action={add}
    >
      <p className="muted">{text.addHint}</p>
      <Field label={text.label} name="label" required maxLength={200} />
      <SelectField
        label={office.company}
        name="company"
        required
        defaultValue={company}
        options={mayRuleAll ? [{ value: everyCompany, label: office.allCompanies }, ...companies] : companies}
      />
      <Field label={text.partnerField} name="partner" maxLength={200} />
      <Field label={text.text} name="text" maxLength={200} />
    </DialogButton>
  )
}

function RemoveRuleButton({ rule: { id, label } }: { rule: Rule }) {
  const text = useText(labelText)
  const office = useText(officeText)
  const outcome = useOutcome()
  const remove = async () => ({
    message: `${text.removed} ${outcome(await call("DELETE /label-rules/:id", { params: { id } }))}`,
  })
  const title = text.removeRule(label)
  return (
    <DialogButton
      button={{ label: title, icon: Trash2, iconOnly: true, variant: "quiet" }}
      title={title}
      submitLabel={office.remove}
      action={remove}
    >
      <p>{text.removeWarning}</p>
    </DialogButton>
  )
}
