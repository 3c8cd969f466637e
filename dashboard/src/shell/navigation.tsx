import { Plus } from "lucide-react"
import { usePacks } from "../api/packs.ts"
import { useSession } from "../api/session.ts"
import { useLocalize } from "../i18n/catalog.ts"
import { useFormat } from "../i18n/format.ts"
import { href } from "../lib/address.ts"
import { Badge } from "../ui/badge.tsx"
import type { Section } from "./section.ts"
import { useMenu } from "./sections.ts"

export function Navigation({ current }: { current: string }) {
  const localize = useLocalize()
  const groups = useMenu()
  const isAdmin = useSession().data?.role === "admin"
  const invitations = usePacks().flatMap(({ isSetUp, setUp }) => (isAdmin && !isSetUp && setUp) || [])
  return (
    <nav>
      {groups.map(({ heading, sections }) => (
        <div key={heading.en} className="nav-group">
          {groups.length > 1 && <p className="nav-heading">{localize(heading)}</p>}
          {sections.map(({ name, title, icon: Icon, useBadge }) => (
            <a key={name} className="nav-link" href={href([name])} aria-current={name === current ? "page" : undefined}>
              <Icon />
              {localize(title)}
              {useBadge && <Count useBadge={useBadge} />}
            </a>
          ))}
        </div>
      ))}
      {invitations.map(({ label, href: target }) => (
        <div key={target} className="nav-group">
          <a className="nav-link small" href={target}>
            <Plus />
            {localize(label)}
          </a>
        </div>
      ))}
    </nav>
  )
}

function Count({ useBadge }: Required<Pick<Section, "useBadge">>) {
  const format = useFormat()
  const { count, tone } = useBadge()
  return count > 0 && <Badge tone={tone}>{format.compact(count)}</Badge>
}
