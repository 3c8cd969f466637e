import { type ComponentProps, type ReactNode, useState } from "react"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { replaceQuery, useAddress } from "../lib/address.ts"
import { fold } from "../lib/fold.ts"
import { Field } from "./inputs.tsx"

export interface Choice {
  readonly value: string
  readonly label: string
}

const optionsOf = (choices: readonly Choice[]) =>
  choices.map(({ value, label }) => (
    <option key={value} value={value}>
      {label}
    </option>
  ))

type SelectProps = Omit<ComponentProps<"select">, "className" | "children"> & {
  readonly label: string
  readonly options: readonly Choice[]
}

export function SelectField({ label, options, ...rest }: SelectProps) {
  return (
    <label className="field">
      <span>{label}</span>
      <select className="input" {...rest}>
        {optionsOf(options)}
      </select>
    </label>
  )
}

interface FieldsetProps {
  readonly legend: string
  readonly hint?: string | undefined
  readonly onInput?: () => void
  readonly children: ReactNode
}

export function Fieldset({ legend, hint, onInput, children }: FieldsetProps) {
  return (
    <fieldset className="fieldset stack tight" onInput={onInput}>
      <legend>{legend}</legend>
      {hint && <p className="muted small">{hint}</p>}
      {children}
    </fieldset>
  )
}

interface TickListProps extends Pick<FieldsetProps, "legend" | "hint"> {
  readonly name: string
  readonly options: readonly Choice[]
  readonly initial?: readonly string[]
}

const SEARCH_FROM_CHOICES = 10

/** Tick boxes whose choice is submitted as one field. Read it with `tickedIn`. */
export function TickList({ name, options, initial = [], ...fieldset }: TickListProps) {
  const common = useText(commonText)
  const [ticked, setTicked] = useState(initial)
  const [search, setSearch] = useState("")
  return (
    <Fieldset {...fieldset}>
      <input type="hidden" name={name} value={JSON.stringify(ticked)} />
      {options.length >= SEARCH_FROM_CHOICES && (
        <input
          className="input"
          type="search"
          aria-label={common.search}
          placeholder={common.search}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
          // Enter would submit the form around it.
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      <div className="short-list">
        {options
          .filter(({ label }) => fold(label).includes(fold(search.trim())))
          .map(({ value, label }) => (
            <label key={value} className="row">
              <input
                type="checkbox"
                checked={ticked.includes(value)}
                onChange={({ target }) =>
                  setTicked(target.checked ? [...ticked, value] : ticked.filter((other) => other !== value))
                }
              />
              {label}
            </label>
          ))}
      </div>
    </Fieldset>
  )
}

export const tickedIn = (field: (name: string) => string, name: string): string[] => JSON.parse(field(name) || "[]")

interface SelectFilterProps {
  /** The address's query parameter. */
  readonly name: string
  readonly label: string
  /** What choosing nothing is called. */
  readonly all: string
  readonly options: readonly Choice[]
}

/** A filter with more choices than fit side by side. */
export function SelectFilter({ name, label, all, options }: SelectFilterProps) {
  const chosen = useAddress().query[name] ?? ""
  const isListed = chosen === "" || options.some(({ value }) => value === chosen)
  return (
    <select
      className="input filter"
      aria-label={label}
      value={chosen}
      onChange={({ target }) => replaceQuery({ [name]: target.value })}
    >
      {optionsOf([{ value: "", label: all }, ...options, ...(isListed ? [] : [{ value: chosen, label: chosen }])])}
    </select>
  )
}

/** A day from the address. While a year is being typed, the field holds ones such as 0020, which are no day yet. */
export const dayFrom = (value: string | undefined) => (/^(19|2\d)\d\d-\d\d-\d\d$/.test(value ?? "") ? value : undefined)

/** A date field whose value is the address's query parameter `name`. Read it with `dayFrom`. */
export function DayFilter({ name, label }: { name: string; label: string }) {
  const value = useAddress().query[name] ?? ""
  return (
    <div className="filter">
      <Field
        label={label}
        type="date"
        max="2999-12-31"
        value={value}
        onChange={({ target }) => replaceQuery({ [name]: target.value })}
      />
    </div>
  )
}
