import { CirclePause, CirclePlay, Pencil } from "lucide-react"
import { call } from "../../api/client.ts"
import type { TenantInfo } from "../../api/names.ts"
import { useCan } from "../../api/session.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { ActionButton, DialogButton } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { Field } from "../../ui/inputs.tsx"
import { tenantText } from "./text.ts"

export function TenantState({ info: { paused, erasing } }: { info: TenantInfo }) {
  const text = useText(tenantText)
  return erasing ? <Badge tone="bad">{text.erasing}</Badge> : paused && <Badge tone="warn">{text.paused}</Badge>
}

export function PauseButton({ info: { tenant, name, paused, erasing } }: { info: TenantInfo }) {
  const text = useText(tenantText)
  const route = paused ? "DELETE /pauses/:kind/:name" : "PUT /pauses/:kind/:name"
  const flip = async () => {
    await call(route, { params: { kind: "tenant", name: tenant } })
    return { message: (paused ? text.nowResumed : text.nowPaused)(name ?? tenant) }
  }
  return (
    useCan()(route) &&
    !erasing && (
      <ActionButton label={paused ? text.resume : text.pause} icon={paused ? CirclePlay : CirclePause} action={flip} />
    )
  )
}

export function RenameButton({ info: { tenant, name } }: { info: TenantInfo }) {
  const text = useText(tenantText)
  const common = useText(commonText)
  const rename = async (field: (name: string) => string) => {
    await call("PUT /tenants/:tenant/name", { params: { tenant }, body: { name: field("name") || null } })
    return { message: text.renamed }
  }
  return (
    useCan()("PUT /tenants/:tenant/name") && (
      <DialogButton
        button={{ label: text.rename, icon: Pencil }}
        title={text.rename}
        submitLabel={text.save}
        action={rename}
      >
        <Field label={common.name} name="name" defaultValue={name ?? ""} maxLength={200} />
        <p className="muted small">{text.renameHint}</p>
      </DialogButton>
    )
  )
}
