import { type Localized, useLocalize } from "../../i18n/catalog.ts"

/** A timing in words. "At 03:00" means nothing without its zone. */
export function TimingWords({ words, zone }: { words: Localized; zone: string }) {
  return (
    <span>
      {useLocalize()(words)} <span className="muted">({zone})</span>
    </span>
  )
}
