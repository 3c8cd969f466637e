import type { ComponentType } from "react"
import type { Catalog } from "../i18n/catalog.ts"
import { useSession } from "./session.ts"

/** The default export of `packs/<pack>/pack.ts`, where `<pack>` is the name that the server knows it by. */
export interface DashboardPack {
  /** Puts its sections above the engine's, under this heading. Without it, they are listed among the engine's. */
  readonly heading?: Catalog<string>
  /** The one link that an administrator sees in place of its sections, until the pack is set up. */
  readonly setUp?: { readonly label: Catalog<string>; readonly href: string }
  /** Words for the features that its routes ask for. */
  readonly features?: Readonly<Record<string, Catalog<string>>>
  /** The page of a tenant that has a name. */
  readonly tenantPage?: (tenant: string) => string
  /** Pages at `name/id` that need no sign-in and have no menu, such as the target of a link that is sent out. */
  readonly publicPages?: Readonly<Record<string, ComponentType<{ id: string }>>>
}

/** The pack that a file under `packs/` belongs to. */
export const packOfFile = (path: string): string => /packs\/([^/]+)/.exec(path)?.[1] ?? ""

const bundled = Object.entries(
  import.meta.glob<DashboardPack>("../packs/*/pack.ts", { eager: true, import: "default" }),
)

export const publicPages = new Map(bundled.flatMap(([, pack]) => Object.entries(pack.publicPages ?? {})))

/** The packs that both the dashboard and the server have. */
export function usePacks() {
  const session = useSession().data
  return bundled
    .map(([path, pack]) => ({ ...pack, name: packOfFile(path) }))
    .filter(({ name }) => session?.packs.includes(name))
    .map((pack) => ({ ...pack, isSetUp: !session?.unusedPacks.includes(pack.name) }))
}
