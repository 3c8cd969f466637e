import { useEffect, useState } from "react"
import { replaceQuery, useAddress } from "../lib/address.ts"
import { fold } from "../lib/fold.ts"
import { Input, TYPING_PAUSE_MS } from "./inputs.tsx"

export interface Named {
  readonly id: string
  readonly name: string
}

interface Props {
  /** The query parameter, which holds the id. */
  readonly param: string
  readonly label: string
  readonly nameOfApplied: string | null | undefined
  /** Those that match a search, or undefined until they are known. */
  readonly useMatches: (search: string) => readonly Named[] | undefined
}

/** Text that fits none, or several alike, is taken for an id. */
function idFor(search: string, matches: readonly Named[]): string {
  if (search === "" || matches.some(({ id }) => id === search)) return search
  const named = matches.filter(({ name }) => fold(name) === fold(search))
  const [first, second] = named.length > 0 ? named : matches
  return first && !second ? first.id : search
}

/** A filter in which people type and read a name, while the address has the id. */
export function NamedFilter({ param, label, nameOfApplied, useMatches }: Props) {
  const applied = useAddress().query[param] ?? ""
  const [typed, setTyped] = useState<string>()
  const [focused, setFocused] = useState(false)
  const search = typed?.trim() ?? ""
  const matches = useMatches(search)
  const wanted = typed === undefined || matches === undefined ? undefined : idFor(search, matches)

  useEffect(() => {
    if (wanted === undefined || wanted === applied) return undefined
    const timer = setTimeout(() => replaceQuery({ [param]: wanted }), TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [param, wanted, applied])
  useEffect(() => {
    if (wanted === applied && !focused) setTyped(undefined)
  }, [wanted, applied, focused])
  useEffect(() => {
    // What was typed must not undo a link or the back button.
    const forget = () => setTyped(undefined)
    addEventListener("hashchange", forget)
    return () => removeEventListener("hashchange", forget)
  }, [])

  const namesakes = (name: string) => matches?.filter((other) => other.name === name).length ?? 0
  return (
    <div className="filter">
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={typed ?? nameOfApplied ?? applied}
        suggestions={matches?.map(({ id, name }) => (namesakes(name) > 1 ? id : name)) ?? []}
        onChange={({ target }) => setTyped(target.value)}
        onFocus={() => setFocused(true)}
        onBlur={() => setFocused(false)}
      />
    </div>
  )
}
