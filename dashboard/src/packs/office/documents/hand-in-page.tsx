import { useQuery } from "@tanstack/react-query"
import { useEffect } from "react"
import { call } from "../../../api/client.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { Appearance } from "../../../shell/appearance.tsx"
import { useExplanation } from "../../../ui/explain.ts"
import { Notice } from "../../../ui/layout.tsx"
import { DropZone } from "./drop-zone.tsx"
import { uploadText } from "./text.ts"

/** What a client sees at an upload link. `id` is the link's token, which stands in for any sign-in. */
export function HandInPage({ id }: { id: string }) {
  const text = useText(uploadText)
  const format = useFormat()
  const explain = useExplanation("unreachable")
  // A header cannot carry every character that a mangled link may have.
  const holder = { token: encodeURIComponent(id), name: "" }
  const { data: link, error } = useQuery({
    queryKey: ["hand in", id],
    queryFn: () => call("GET /hand-in", {}, undefined, holder),
  })
  useEffect(() => {
    document.title = text.handIn
  }, [text])
  const send = (name: string, body: Uint8Array) => {
    const input = { query: { name }, body }
    return call("POST /hand-in", input, undefined, holder)
  }
  return (
    <main className="sign-in stack">
      <div className="card stack">
        <h1>{text.handIn}</h1>
        {error && <Notice tone="bad" title={explain(error)} />}
        {link && !error && (
          <>
            <p className="muted">{text.handInHint(format.dayAndClock(link.expiresAt))}</p>
            <DropZone send={send} />
          </>
        )}
      </div>
      <Appearance />
    </main>
  )
}
