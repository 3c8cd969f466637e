import { useEffect } from "react"
import { call } from "../../../api/client.ts"
import { refreshAll } from "../../../api/live.ts"
import type { Input } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { href, navigate } from "../../../lib/address.ts"
import { createStore, useStore } from "../../../lib/store.ts"
import { useExplanation } from "../../../ui/explain.ts"
import { Notice } from "../../../ui/layout.tsx"
import { accountText } from "./account-text.ts"

const ticketKey = "cronqueue.mail-ticket"

/** The provider sends the browser back to the dashboard itself, which works under any mount path and sign-in. */
export const redirectUri = location.origin + location.pathname

type Consent = Omit<Input<"POST /mail/accounts/:name/consent">["body"], "redirectUri">

/** Leaves for the provider's sign-in page. The ticket stays in this tab, so only this tab can finish. */
export async function signInAtProvider(name: string, consent: Consent): Promise<void> {
  const body = { ...consent, redirectUri }
  const { url, ticket } = await call("POST /mail/accounts/:name/consent", { params: { name }, body })
  sessionStorage.setItem(ticketKey, ticket)
  location.assign(url)
}

/** Takes the provider's answer out of the address, so that it is not kept in the browser's history. */
function takeAnswer() {
  const query = new URLSearchParams(location.search)
  const state = query.get("state")
  if (!state?.startsWith("mail.")) return undefined
  const ticket = sessionStorage.getItem(ticketKey) ?? ""
  sessionStorage.removeItem(ticketKey)
  history.replaceState(null, "", location.pathname)
  navigate(href(["mail"]))
  return { state, ticket, code: query.get("code") }
}

let answer = takeAnswer()

type Outcome = "checking" | "declined" | Error | { readonly works: string }

const outcome = createStore<Outcome | undefined>(undefined)

async function finish({ code, ...rest }: NonNullable<typeof answer>): Promise<Outcome> {
  if (!code) return "declined"
  const params = await call("POST /mail/consent", { body: { code, ...rest } })
  void refreshAll()
  await call("POST /mail/accounts/:name/test", { params })
  return { works: params.name }
}

/** Stores and tests the account once the browser is back, and says how that went. */
export function ConsentOutcome() {
  const text = useText(accountText)
  const explain = useExplanation()
  useEffect(() => {
    if (answer === undefined) return outcome.get() === "checking" ? undefined : outcome.set(undefined)
    outcome.set("checking")
    void finish(answer).then(outcome.set, outcome.set)
    answer = undefined
  }, [])
  const shown = useStore(outcome)
  if (shown === undefined) return null
  if (shown === "checking") return <Notice tone="accent" title={text.checking} />
  if (typeof shown === "object" && "works" in shown) return <Notice tone="good" title={text.works(shown.works)} />
  return (
    <Notice tone="bad" title={text.signInFailed}>
      {shown === "declined" ? text.declined : explain(shown)}
    </Notice>
  )
}
