import { useState } from "react"
import { rarely, useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { Fieldset } from "../../ui/choices.tsx"
import { useTenantName } from "../../ui/tenant.tsx"
import { peopleText } from "./text.ts"

/** Like `TickList`, but the server does the search, because there can be too many tenants to load. */
export function TenantPicker({ initial }: { initial: readonly string[] }) {
  const text = useText(peopleText)
  const common = useText(commonText)
  const [ticked, setTicked] = useState(initial)
  const [search, setSearch] = useState("")
  const found = useLive("GET /known-tenants", { query: { search: search.trim() || undefined } }, rarely).data
  // Hers come first, and a row does not move when it is ticked.
  const [pinned, setPinned] = useState(initial)
  const rows = search.trim() ? [] : pinned
  const others = found?.items.filter(({ tenant }) => !rows.includes(tenant)) ?? []
  const tickOf = (tenant: string) => ({
    checked: ticked.includes(tenant),
    onChange: (on: boolean) => setTicked(on ? [...ticked, tenant] : ticked.filter((other) => other !== tenant)),
  })
  return (
    <Fieldset legend={ticked.length === 0 ? text.tenants : `${text.tenants} (${ticked.length})`}>
      <input type="hidden" name="tenants" value={JSON.stringify(ticked)} />
      <input
        className="input"
        type="search"
        aria-label={common.search}
        placeholder={common.search}
        maxLength={200}
        value={search}
        onChange={({ target }) => {
          setSearch(target.value)
          setPinned(ticked)
        }}
        // Enter would submit the form around it.
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
      <div className="short-list">
        {rows.map((tenant) => (
          <PinnedTenant key={tenant} tenant={tenant} {...tickOf(tenant)} />
        ))}
        {others.map(({ tenant, name }) => (
          <Tick key={tenant} label={name ?? tenant} {...tickOf(tenant)} />
        ))}
        {found?.nextCursor && <p className="muted">{text.searchForMore}</p>}
        {found && rows.length + others.length === 0 && <p className="muted">{text.noTenants}</p>}
      </div>
    </Fieldset>
  )
}

interface TickProps {
  readonly checked: boolean
  readonly onChange: (on: boolean) => void
}

function Tick({ label, checked, onChange }: TickProps & { readonly label: string }) {
  return (
    <label className="row">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {label}
    </label>
  )
}

function PinnedTenant({ tenant, ...tick }: TickProps & { readonly tenant: string }) {
  return <Tick label={useTenantName(tenant) ?? tenant} {...tick} />
}
