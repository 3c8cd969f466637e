import { Eye, Keyboard, LogOut, Menu, Pause, Search, UserRound } from "lucide-react"
import { useEffect, useState } from "react"
import { credentials } from "../api/credentials.ts"
import { live, outage, toggleLive } from "../api/live.ts"
import { signOut, useCanAct, useSession } from "../api/session.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { href, useAddress } from "../lib/address.ts"
import { useStore } from "../lib/store.ts"
import { RequestButton } from "../ui/actions.tsx"
import { Badge, Dot } from "../ui/badge.tsx"
import { Button } from "../ui/button.tsx"
import { Appearance } from "./appearance.tsx"
import { Brand } from "./brand.tsx"
import { Navigation } from "./navigation.tsx"
import { overlay } from "./shortcuts.tsx"
import { sectionText, shellText } from "./text.ts"

/** The menu: beside the page on a wide screen, behind a button on a narrow one. */
export function Sidebar({ current }: { current: string }) {
  const text = useText(shellText)
  const common = useText(commonText)
  const [open, setOpen] = useState(false)
  const address = useAddress()
  useEffect(() => setOpen(false), [address])
  return (
    <aside className="sidebar">
      <div className="sidebar-head">
        <Brand />
        <LiveButton />
        <button
          type="button"
          className="button quiet icon-only menu-button"
          aria-label={text.menu}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <Menu />
        </button>
      </div>
      <div className="sidebar-body">
        <button type="button" className="button search-button" onClick={() => overlay.set("search")}>
          <Search />
          {common.search}
          <kbd aria-hidden>/</kbd>
        </button>
        <Navigation current={current} />
        <div className="sidebar-foot">
          <Account />
          <Appearance />
        </div>
      </div>
    </aside>
  )
}

function LiveButton() {
  const text = useText(shellText)
  const isLive = useStore(live)
  const away = useStore(outage) !== undefined
  const action = isLive ? text.pauseUpdates : text.resumeUpdates
  return (
    <button type="button" className="button quiet live-button" title={action} aria-label={action} onClick={toggleLive}>
      {isLive ? <Dot tone={away ? "warn" : "good"} /> : <Pause />}
      {isLive ? (away ? text.offline : text.live) : text.paused}
    </button>
  )
}

function Account() {
  const text = useText(shellText)
  const { token } = useStore(credentials)
  const user = useSession().data?.user
  const { account } = useText(sectionText)
  return (
    <>
      {user && (
        <a className="nav-link account-link" href={href(["account"])} title={account}>
          <UserRound />
          <span>{user}</span>
        </a>
      )}
      <div className="row spread">
        <div className="row">
          <Button label={text.shortcuts} icon={Keyboard} iconOnly variant="quiet" onClick={() => overlay.set("help")} />
          {(token || user) && (
            <RequestButton label={text.signOut} icon={LogOut} iconOnly variant="quiet" action={signOut} />
          )}
        </div>
        {!useCanAct() && <Badge icon={Eye}>{text.readOnly}</Badge>}
      </div>
    </>
  )
}
