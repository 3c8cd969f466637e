import { Link, Plus } from "lucide-react"
import { useState } from "react"
import { call } from "../../../api/client.ts"
import { slowly, useLive } from "../../../api/live.ts"
import type { Answer, Item } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { href, useAddress } from "../../../lib/address.ts"
import { ActionButton, DialogButton } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { SelectField } from "../../../ui/choices.tsx"
import { Code } from "../../../ui/code.tsx"
import { EmptyList } from "../../../ui/empty.tsx"
import { Field } from "../../../ui/inputs.tsx"
import { Notice, Page } from "../../../ui/layout.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { Table } from "../../../ui/table.tsx"
import { Tenant } from "../../../ui/tenant.tsx"
import { Moment } from "../../../ui/time.tsx"
import { CompanyFilter, useCompanyChoices } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { documentsTitle, uploadText } from "./text.ts"

export function LinksPage() {
  const text = useText(uploadText)
  const office = useText(officeText)
  const companies = useCompanyChoices()
  const { company, cursor } = useAddress().query
  const [made, setMade] = useState<Answer<"POST /upload-links">>()
  const add = async (field: (name: string) => string) => {
    setMade(await call("POST /upload-links", { body: { company: field("company"), days: Number(field("days")) } }))
    return { message: text.made }
  }
  return (
    <Page
      title={text.links}
      subtitle={text.linksHint}
      back={{ label: useText(documentsTitle), href: href(["documents"], { company }) }}
      actions={
        <DialogButton
          button={{ label: text.newLink, icon: Plus, variant: "primary" }}
          title={text.newLink}
          submitLabel={text.newLink}
          action={add}
        >
          <SelectField
            label={office.company}
            name="company"
            required
            defaultValue={company}
            options={[{ value: "", label: "" }, ...companies]}
          />
          <Field label={text.days} name="days" type="number" required min={1} max={90} defaultValue={14} />
        </DialogButton>
      }
    >
      {made && (
        <Notice
          tone="good"
          title={text.copyNow(companies.find(({ value }) => value === made.company)?.label ?? made.company)}
        >
          <Code>{location.origin + location.pathname + made.fragment}</Code>
          <p>{text.shownOnce}</p>
        </Notice>
      )}
      <div className="row" role="search">
        <CompanyFilter />
      </div>
      <PagedCard
        query={useLive("GET /upload-links", { query: { company, cursor } }, slowly)}
        empty={<EmptyList icon={Link} title={text.noLinks} hint={text.noLinksHint} />}
      >
        {(links) => <LinkTable links={links} />}
      </PagedCard>
    </Page>
  )
}

function LinkTable({ links }: { links: readonly Item<"GET /upload-links">[] }) {
  const text = useText(uploadText)
  const common = useText(commonText)
  const close = (id: number) =>
    call("DELETE /upload-links/:id", { params: { id } }).then(() => ({ message: text.wasClosed }))
  return (
    <Table
      label={text.links}
      rows={links}
      rowKey={({ id }) => id}
      columns={[
        { name: useText(officeText).company, kind: "main", cell: ({ company }) => <Tenant id={company} /> },
        {
          name: common.state,
          unlabelled: true,
          cell: ({ open }) => <Badge tone={open ? "good" : "neutral"}>{open ? text.open : text.closed}</Badge>,
        },
        { name: text.until, cell: ({ expiresAt }) => <Moment at={expiresAt} /> },
        { name: text.files, kind: "number", cell: ({ files }) => files },
        {
          name: common.actions,
          kind: "action",
          cell: ({ id, open }) => open && <ActionButton label={text.closeLink} action={() => close(id)} />,
        },
      ]}
    />
  )
}
