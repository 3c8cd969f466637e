import type { LucideIcon } from "lucide-react"
import { type ComponentType, createElement } from "react"
import type { Route } from "../api/routes.ts"
import type { Catalog } from "../i18n/catalog.ts"
import { idFrom } from "../lib/address.ts"
import type { Tone } from "../ui/badge.tsx"
import { NotFound } from "../ui/empty.tsx"

export interface SearchResult {
  readonly icon: LucideIcon
  readonly label: string
  readonly kind: string
  readonly target: string
}

/** An entry of the menu, with its pages. */
export interface Section {
  /** The first segment of its addresses. */
  readonly name: string
  readonly title: Catalog<string>
  readonly icon: LucideIcon
  /** Pressed after `g`. */
  readonly key: string
  readonly adminOnly?: boolean
  /** It is only for those who may call this route. */
  readonly needs?: Route
  /** It has an address, but no entry in the menu. */
  readonly unlisted?: boolean
  readonly List: ComponentType
  /** The page at `name/id`. */
  readonly One?: ComponentType<{ id: string }>
  /** A number beside its name in the menu, shown when it is not 0. */
  readonly useBadge?: () => { readonly count: number; readonly tone: Tone }
  /** What it adds to the search box's results. `search` is never empty. */
  readonly useSearch?: (search: string) => readonly SearchResult[]
}

export interface PackSection extends Section {
  /** Its place among its pack's sections, from the lowest. */
  readonly order: number
}

/** The default export of `packs/<pack>/<section>/section.ts`. */
export const defineSection = (section: PackSection): PackSection => section

/** A page whose id is a number. */
export const numbered = (page: ComponentType<{ id: number }>) => (props: { id: string }) => {
  const id = idFrom(props.id)
  return id === undefined ? createElement(NotFound) : createElement(page, { id })
}
