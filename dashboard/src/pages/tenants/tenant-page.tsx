import { useLive } from "../../api/live.ts"
import type { TenantInfo } from "../../api/names.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { NotFound } from "../../ui/empty.tsx"
import { Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { useTenantPage } from "../../ui/tenant.tsx"
import { RecentJobs } from "../jobs/recent-jobs.tsx"
import { PauseButton, RenameButton, TenantState } from "./controls.tsx"
import { EraseButton } from "./erase.tsx"
import { tenantText } from "./text.ts"

export function TenantPage({ id }: { id: string }) {
  return (
    <Loaded query={useLive("GET /known-tenants", { query: { tenant: [id] } })}>
      {({ items: [info] }) => (info ? <KnownTenant info={info} /> : <NotFound />)}
    </Loaded>
  )
}

function KnownTenant({ info }: { info: TenantInfo }) {
  const text = useText(tenantText)
  const common = useText(commonText)
  const sections = useText(sectionText)
  const { tenant, name } = info
  const pageOf = useTenantPage()
  // A pack that has a page for the tenant also keeps its name.
  const ownPage = name !== null && pageOf?.(tenant)
  return (
    <Page
      title={name ?? tenant}
      badge={<TenantState info={info} />}
      subtitle={name !== null && `${text.id}: ${tenant}`}
      back={{ label: sections.tenants, href: href(["tenants"]) }}
      actions={
        <>
          <PauseButton info={info} />
          {!ownPage && <RenameButton info={info} />}
          <EraseButton tenant={tenant} name={name ?? tenant} afterwards={href(["tenants"])} />
        </>
      }
    >
      <div className="row">
        {ownPage && (
          <a className="button" href={ownPage}>
            {common.details}
          </a>
        )}
        {(["schedules", "notifications"] as const).map((section) => (
          <a key={section} className="button" href={href([section], { tenant })}>
            {sections[section]}
          </a>
        ))}
      </div>
      <RecentJobs filter={{ tenant }} hideTenant />
    </Page>
  )
}
