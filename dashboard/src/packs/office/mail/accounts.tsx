import { Inbox } from "lucide-react"
import { call } from "../../../api/client.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { ActionButton } from "../../../ui/actions.tsx"
import { Badge } from "../../../ui/badge.tsx"
import { Empty } from "../../../ui/empty.tsx"
import { Card, TwoLines } from "../../../ui/layout.tsx"
import { Table } from "../../../ui/table.tsx"
import { useCompanyChoices } from "../shared/filters.tsx"
import { AccountButton } from "./account-form.tsx"
import { accountText } from "./account-text.ts"
import { type Account, RemoveButton, useFound } from "./parts.tsx"
import { mailText } from "./text.ts"

export function Accounts({ accounts }: { accounts: readonly Account[] }) {
  const text = useText(accountText)
  const mail = useText(mailText)
  const common = useText(commonText)
  const names = new Map(useCompanyChoices().map(({ value, label }) => [value, label]))
  const ownerOf = ({ company }: Account) => (company === null ? text.theOffice : names.get(company))
  const { rows, more } = useFound(accounts, (account) => [account.name, account.user, ownerOf(account)])
  return (
    <Card title={text.accounts} aside={<AccountButton others={accounts} />} flush>
      {accounts.length === 0 ? (
        <Empty icon={Inbox} title={text.empty} hint={text.emptyHint} />
      ) : (
        <Table
          label={text.accounts}
          rows={rows}
          rowKey={({ name }) => name}
          columns={[
            {
              name: mail.account,
              kind: "main",
              cell: ({ name, user, from, host }) => (
                <TwoLines below={<span translate="no">{`${user ?? from} · ${host}`}</span>}>
                  <strong translate="no">{name}</strong>
                </TwoLines>
              ),
            },
            {
              name: text.use,
              unlabelled: true,
              cell: ({ protocol }) => (
                <Badge tone={protocol === "smtp" ? "accent" : "neutral"}>{text.protocols[protocol]}</Badge>
              ),
            },
            { name: text.owner, kind: "text", unlabelled: true, cell: ownerOf },
            { name: common.actions, kind: "action", cell: (account) => <AccountActions account={account} /> },
          ]}
        />
      )}
      {more}
    </Card>
  )
}

function AccountActions({ account }: { account: Account }) {
  const text = useText(accountText)
  const mail = useText(mailText)
  const params = { name: account.name }
  const test = () =>
    call("POST /mail/accounts/:name/test", { params }).then(() => ({ message: text.works(params.name) }))
  return (
    <div className="row">
      <ActionButton label={mail.test} action={test} />
      <AccountButton account={account} others={[]} />
      <RemoveButton
        name={account.name}
        warning={text.removeWarning}
        remove={() => call("DELETE /mail/accounts/:name", { params })}
      />
    </div>
  )
}
