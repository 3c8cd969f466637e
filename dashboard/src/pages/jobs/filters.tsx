import { currentData, rarely, useLive } from "../../api/live.ts"
import { useTenantName, useTypeTitle } from "../../api/names.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useAddress } from "../../lib/address.ts"
import { hasWords } from "../../lib/fold.ts"
import { type Named, NamedFilter } from "../../ui/named-filter.tsx"

export const useJobTypes = () => (useLive("GET /job-types", {}, rarely).data ?? []).map(({ name }) => name)

export function useMatchingTypes(search: string): readonly Named[] {
  const titleOf = useTypeTitle()
  return useJobTypes()
    .map((id) => ({ id, name: titleOf(id) }))
    .filter(({ id, name }) => hasWords(`${id} ${name}`, search))
}

export function useMatchingTenants(search: string): readonly Named[] | undefined {
  const found = useLive("GET /known-tenants", { query: { search, limit: 20 } }, rarely)
  return found.isError
    ? []
    : currentData(found)?.items.map(({ tenant, name }) => ({ id: tenant, name: name ?? tenant }))
}

export function TypeFilter() {
  const title = useTypeTitle()(useAddress().query.type ?? "")
  return (
    <NamedFilter param="type" label={useText(commonText).type} nameOfApplied={title} useMatches={useMatchingTypes} />
  )
}

export function TenantFilter() {
  const name = useTenantName(useAddress().query.tenant)
  const label = useText(commonText).tenant
  return <NamedFilter param="tenant" label={label} nameOfApplied={name} useMatches={useMatchingTenants} />
}
