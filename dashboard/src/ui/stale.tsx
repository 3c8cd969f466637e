import { createContext, type ReactNode, use } from "react"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"

const Stale = createContext(false)

/** Whether what is shown here answers an earlier filter or page than the one that is chosen now. */
export const useIsStale = () => use(Stale)

/** While `stale`, greys out its children and turns their actions off. It adds no box, so it fits any layout. */
export function MaybeStale({ stale, children }: { stale: boolean; children: ReactNode }) {
  const common = useText(commonText)
  return (
    <Stale value={useIsStale() || stale}>
      {stale && (
        <div className="stale" role="progressbar" aria-label={common.stale}>
          <span>{common.stale}</span>
        </div>
      )}
      {children}
    </Stale>
  )
}
