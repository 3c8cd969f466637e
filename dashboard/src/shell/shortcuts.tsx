import { useEffect, useEffectEvent, useRef } from "react"
import { toggleLive } from "../api/live.ts"
import { useLocalize, useText } from "../i18n/catalog.ts"
import { href, navigate } from "../lib/address.ts"
import { createStore, useStore } from "../lib/store.ts"
import { Dialog } from "../ui/dialog.tsx"
import { Facts } from "../ui/layout.tsx"
import { SearchDialog } from "./search.tsx"
import { useListedSections } from "./sections.ts"
import { shellText } from "./text.ts"

export const overlay = createStore<"search" | "help" | undefined>(undefined)

const closeOverlay = () => overlay.set(undefined)

const isTyping = ({ target }: KeyboardEvent) =>
  target instanceof Element && target.closest("input:not([type=checkbox]), textarea, select, dialog") !== null

/** The keys that work on every page, and the dialogs that they open. */
export function Shortcuts() {
  const text = useText(shellText)
  const localize = useLocalize()
  const sections = useListedSections()
  const shown = useStore(overlay)
  const previousKey = useRef("")

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return
    const section = previousKey.current === "g" && sections.find(({ key }) => key === event.key)
    previousKey.current = event.key
    if (section) navigate(href([section.name]))
    else if (event.key === "/") overlay.set("search")
    else if (event.key === "?") overlay.set("help")
    else if (event.key === "l") toggleLive()
    else return
    event.preventDefault()
  })
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event)
    addEventListener("keydown", listener)
    return () => removeEventListener("keydown", listener)
  }, [])

  if (shown === undefined) return null
  if (shown === "search") return <SearchDialog onClose={closeOverlay} />
  const keys = [
    [text.shortcutSearch, "/"],
    [text.shortcutLive, "l"],
    [text.shortcutHelp, "?"],
    ...sections.map(({ title, key }) => [localize(title), `g ${key}`] as const),
  ] as const
  return (
    <Dialog title={text.shortcuts} onClose={closeOverlay}>
      <Facts facts={keys.map(([meaning, key]) => [meaning, <kbd key={key}>{key}</kbd>])} />
    </Dialog>
  )
}
