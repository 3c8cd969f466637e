import { Bug } from "lucide-react"
import { Component, type ReactNode, useEffect, useRef } from "react"
import { publicPages } from "../api/packs.ts"
import { useSession } from "../api/session.ts"
import { useText } from "../i18n/catalog.ts"
import { useAddress } from "../lib/address.ts"
import { Empty, NotFound } from "../ui/empty.tsx"
import { Loaded } from "../ui/loaded.tsx"
import { Toasts } from "../ui/toasts.tsx"
import { useMenu, useSections } from "./sections.ts"
import { Shortcuts } from "./shortcuts.tsx"
import { Sidebar } from "./sidebar.tsx"
import { SetPassword } from "./sign-in/set-password.tsx"
import { SignIn } from "./sign-in/sign-in.tsx"
import { shellText } from "./text.ts"
import { Warnings } from "./warnings.tsx"

export function App() {
  const [name = "", id = ""] = useAddress().segments
  const PublicPage = name === "set-password" ? SetPassword : publicPages.get(name)
  return PublicPage ? <PublicPage id={id} /> : <BehindSignIn />
}

function BehindSignIn() {
  return <Loaded query={useSession()}>{(session) => (session ? <Shell /> : <SignIn />)}</Loaded>
}

function Shell() {
  const text = useText(shellText)
  const { segments, query } = useAddress()
  const home = useMenu()[0]?.sections[0]?.name ?? ""
  const [name = home, id] = segments
  const section = useSections().find((candidate) => candidate.name === name)
  const path = segments.join("/")
  const main = useRef<HTMLElement>(null)

  // Do what a browser does for a new document: the keyboard and the eye start from its top.
  const arrival = `${path}?${query.cursor}`
  const lastArrival = useRef(arrival)
  useEffect(() => {
    if (lastArrival.current === arrival) return
    lastArrival.current = arrival
    main.current?.focus({ preventScroll: true })
    scrollTo(0, 0)
  }, [arrival])

  const page = id === undefined ? section && <section.List /> : section?.One && <section.One id={id} />
  return (
    <div className="shell">
      <button type="button" className="button skip-link" onClick={() => main.current?.focus()}>
        {text.skip}
      </button>
      <Sidebar current={name} />
      <main ref={main} tabIndex={-1} className="stack">
        <Warnings />
        <Boundary key={`${name}/${path}`} fallback={<Empty icon={Bug} title={text.crashed} hint={text.crashedHint} />}>
          {page ?? <NotFound />}
        </Boundary>
      </main>
      <Shortcuts />
      <Toasts />
    </div>
  )
}

/** Keeps the menu working when one page cannot render what it was sent. */
class Boundary extends Component<{ fallback: ReactNode; children: ReactNode }> {
  override state = { crashed: false }
  static getDerivedStateFromError = () => ({ crashed: true })
  override render() {
    return this.state.crashed ? this.props.fallback : this.props.children
  }
}
