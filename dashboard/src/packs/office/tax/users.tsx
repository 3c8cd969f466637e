import { Plus, Trash2 } from "lucide-react"
import { call, Refused } from "../../../api/client.ts"
import { slowly, useLive } from "../../../api/live.ts"
import type { Item } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { ActionButton, DialogButton } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { TickList, tickedIn } from "../../../ui/choices.tsx"
import { Field } from "../../../ui/inputs.tsx"
import { Card, TwoLines } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Table } from "../../../ui/table.tsx"
import { useCompanyChoices } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { taxUserText } from "./text.ts"

type TaxUser = Item<"GET /tax/users">

export function TaxUsers() {
  const text = useText(taxUserText)
  return (
    <Card title={text.users} aside={<AddUserButton />} flush>
      <Loaded query={useLive("GET /tax/users", {}, slowly)}>
        {(users) =>
          users.length === 0 ? (
            <p className="card-body muted">{text.none}</p>
          ) : (
            <Table
              label={text.users}
              rows={users}
              rowKey={({ name }) => name}
              columns={[
                {
                  name: text.user,
                  kind: "main",
                  cell: ({ name, companies, activated }) => (
                    <TwoLines below={text.represents(companies?.length)}>
                      <strong translate="no">{name}</strong>{" "}
                      <Badge tone={activated ? "good" : "warn"}>{activated ? text.active : text.unfinished}</Badge>
                    </TwoLines>
                  ),
                },
                { name: text.actions, kind: "action", cell: (user) => <UserActions user={user} /> },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  )
}

function CompanyTicks({ initial }: { initial: readonly string[] }) {
  const text = useText(taxUserText)
  return (
    <TickList
      name="companies"
      legend={text.companies}
      hint={text.companiesHint}
      options={useCompanyChoices()}
      initial={initial}
    />
  )
}

function AddUserButton() {
  const text = useText(taxUserText)
  const add = async (field: (name: string) => string) => {
    const body = {
      clientId: field("clientId"),
      clientSecret: field("clientSecret"),
      apiKey: field("apiKey"),
      companies: tickedIn(field, "companies"),
    }
    const { name } = await call("POST /tax/api-keys", { body })
    try {
      await call("POST /tax/check", { body: {} })
    } catch (error) {
      // There is no company to ask about yet. The user is stored all the same.
      if (error instanceof Refused) return { message: text.accepted(name) }
      throw error
    }
    return { message: text.added(name) }
  }
  const secret = { type: "password", autoComplete: "new-password", required: true }
  return (
    <DialogButton button={{ label: text.add, icon: Plus }} title={text.add} submitLabel={text.activate} action={add}>
      <p className="muted">{text.addHint}</p>
      <div className="row">
        <Field label={text.clientId} name="clientId" required />
        <Field label={text.clientSecret} name="clientSecret" {...secret} />
      </div>
      <Field label={text.apiKey} name="apiKey" {...secret} />
      <CompanyTicks initial={[]} />
    </DialogButton>
  )
}

function UserActions({ user: { name, companies } }: { user: TaxUser }) {
  const text = useText(taxUserText)
  const office = useText(officeText)
  const params = { name }
  const test = () => call("POST /tax/users/:name/test", { params }).then(() => ({ message: text.accepted(name) }))
  const change = (field: (name: string) => string) =>
    call("PATCH /tax/users/:name", { params, body: { companies: tickedIn(field, "companies") } }).then(() => ({
      message: text.changed(name),
    }))
  const remove = () => call("DELETE /tax/users/:name", { params }).then(() => ({ message: text.removed(name) }))
  const removal = `${office.remove}: ${name}`
  return (
    <div className="row">
      <ActionButton label={text.test} action={test} />
      <DialogButton button={{ label: text.companies }} title={name} submitLabel={office.save} action={change}>
        <CompanyTicks initial={companies ?? []} />
      </DialogButton>
      <DialogButton
        button={{ label: removal, icon: Trash2, iconOnly: true, variant: "quiet" }}
        title={removal}
        submitLabel={office.remove}
        action={remove}
      >
        <p>{text.removeWarning}</p>
      </DialogButton>
    </div>
  )
}
