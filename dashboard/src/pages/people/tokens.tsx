import { Plus, X } from "lucide-react"
import { call } from "../../api/client.ts"
import { slowly, useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { DialogButton } from "../../ui/actions.tsx"
import { Field } from "../../ui/inputs.tsx"
import { Card } from "../../ui/layout.tsx"
import { Table } from "../../ui/table.tsx"
import { Moment } from "../../ui/time.tsx"
import { showSecret } from "./secret.tsx"
import { peopleText } from "./text.ts"

export function Tokens({ name }: { name: string }) {
  const text = useText(peopleText)
  const common = useText(commonText)
  const tokens = useLive("GET /users/:name/tokens", { params: { name } }, slowly).data ?? []
  const create = async (field: (name: string) => string) => {
    const { token } = await call("POST /users/:name/tokens", { params: { name }, body: { label: field("label") } })
    showSecret({ title: text.newToken, hint: text.tokenHint, value: token })
    return { message: text.tokenMade }
  }
  const revoke = (id: number) => async () => {
    await call("DELETE /users/:name/tokens/:id", { params: { name, id } })
    return { message: text.revoked }
  }
  const createButton = (
    <DialogButton
      route="POST /users/:name/tokens"
      button={{ label: text.newToken, icon: Plus }}
      title={text.newToken}
      submitLabel={text.save}
      action={create}
    >
      <Field label={text.tokenLabel} name="label" required maxLength={200} />
    </DialogButton>
  )
  return (
    <Card title={text.tokens} aside={createButton} flush>
      <p className="card-body muted">{text.tokensHint}</p>
      {tokens.length > 0 && (
        <Table
          label={text.tokens}
          rows={tokens}
          rowKey={({ id }) => id}
          columns={[
            { name: text.tokenLabel, kind: "main", cell: ({ id, label }) => label ?? `#${id}` },
            { name: common.created, kind: "number", cell: ({ createdAt }) => <Moment at={createdAt} /> },
            {
              name: common.actions,
              kind: "action",
              cell: ({ id, label }) => (
                <DialogButton
                  route="DELETE /users/:name/tokens/:id"
                  button={{ label: text.revoke, icon: X, iconOnly: true, variant: "quiet" }}
                  title={label ?? `#${id}`}
                  submitLabel={text.revoke}
                  action={revoke(id)}
                >
                  <p>{text.revokeWarning}</p>
                </DialogButton>
              ),
            },
          ]}
        />
      )}
    </Card>
  )
}
