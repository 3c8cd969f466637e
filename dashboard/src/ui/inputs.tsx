import { X } from "lucide-react"
import { type ComponentProps, useEffect, useId, useState } from "react"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { oneOf, replaceQuery, useAddress, withQuery } from "../lib/address.ts"
import { Segments } from "./button.tsx"

type InputProps = Omit<ComponentProps<"input">, "className" | "list"> & { readonly suggestions?: readonly string[] }

/** Without a limit a browser takes a year of up to six digits, which is a slip and which no route accepts. */
const latest: Readonly<Record<string, string>> = {
  date: "9999-12-31",
  "datetime-local": "9999-12-31T23:59",
  month: "9999-12",
}

export function Input({ suggestions, ...rest }: InputProps) {
  const listId = useId()
  return (
    <>
      <input
        className="input"
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        list={suggestions && listId}
        max={latest[rest.type ?? ""]}
        {...rest}
      />
      {suggestions && (
        <datalist id={listId}>
          {suggestions.map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
    </>
  )
}

export function Checkbox({ label, name }: { readonly label: string; readonly name: string }) {
  return (
    <label className="row">
      <input type="checkbox" name={name} />
      {label}
    </label>
  )
}

export function Field({ label, ...rest }: InputProps & { readonly label: string }) {
  return (
    <label className="field">
      <span>{label}</span>
      <Input {...rest} />
    </label>
  )
}

export const TYPING_PAUSE_MS = 250

/** A text box whose value is the address's query parameter `name`. */
export function Filter({ name, label, suggestions }: { name: string; label: string; suggestions?: readonly string[] }) {
  const applied = useAddress().query[name] ?? ""
  const [typed, setTyped] = useState(applied)
  useEffect(() => setTyped((text) => (text.trim() === applied ? text : applied)), [applied])
  useEffect(() => {
    if (typed.trim() === applied) return undefined
    const timer = setTimeout(() => replaceQuery({ [name]: typed.trim() }), TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [name, typed, applied])
  return (
    <div className="filter">
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed}
        suggestions={suggestions}
        onChange={({ target }) => setTyped(target.value)}
      />
    </div>
  )
}

interface ChoiceProps<A extends string> {
  readonly name: string
  readonly label: string
  readonly choices: readonly A[]
  readonly labels: Readonly<Record<A, string>>
}

/** "All" or one of a few choices, kept in the address's query parameter `name`. */
export function ChoiceFilter<A extends string>({ name, label, choices, labels }: ChoiceProps<A>) {
  const common = useText(commonText)
  return (
    <Segments<A | "">
      label={label}
      value={oneOf(choices, useAddress().query[name]) ?? ""}
      options={[{ value: "", label: common.all }, ...choices.map((value) => ({ value, label: labels[value] }))]}
      onChange={(value) => replaceQuery({ [name]: value })}
    />
  )
}

/** A filter that a link has set. Pressing it takes it off. */
export function FilterChip({ name, label }: { name: string; label: string }) {
  return (
    <a className="button" href={withQuery({ [name]: undefined })} aria-label={useText(commonText).removeFilter(label)}>
      <span>{label}</span>
      <X />
    </a>
  )
}
