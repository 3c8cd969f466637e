import { rarely, useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useAddress } from "../../lib/address.ts"
import { Filter } from "../../ui/inputs.tsx"

export const useJobTypes = () => useLive("GET /types", {}, rarely).data ?? []

export function TypeFilter() {
  return <Filter name="type" label={useText(commonText).type} suggestions={useJobTypes()} />
}

export function TenantFilter() {
  const prefix = useAddress().query.tenant
  const tenants = useLive("GET /tenants", { query: { prefix } }, rarely).data ?? []
  return <Filter name="tenant" label={useText(commonText).tenant} suggestions={tenants} />
}
