import { call } from "../../api/client.ts"
import { slowly, useLive } from "../../api/live.ts"
import { catalog, useText } from "../../i18n/catalog.ts"
import { ActionButton } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { Card, TwoLines } from "../../ui/layout.tsx"
import { RelativeTime } from "../../ui/time.tsx"

const alertsText = catalog(
  {
    title: "Alerts",
    none: "Nobody is alerted of problems. Add a channel under “alerts” in cronqueue.yaml.",
    lastSent: "Last alert:",
    nothingSent: "No alert yet",
    failing: "Failing",
    test: "Send a test",
    tested: "The test message was sent.",
  },
  {
    title: "Riasztások",
    none: "A hibákról senki sem kap riasztást. Vegyen fel csatornát a cronqueue.yaml „alerts” részében.",
    lastSent: "Utolsó riasztás:",
    nothingSent: "Még nem volt riasztás",
    failing: "Hibás",
    test: "Próbaüzenet",
    tested: "A próbaüzenet elment.",
  },
)

export function AlertChannels() {
  const text = useText(alertsText)
  const channels = useLive("GET /alerts", {}, slowly).data
  if (channels === undefined) return null
  if (channels.length === 0) {
    return (
      <Card title={text.title}>
        <p className="muted">{text.none}</p>
      </Card>
    )
  }
  const test = async () => {
    const refusals = (await call("POST /alerts/test", {})).flatMap(({ name, error }) =>
      error ? `${name}: ${error}` : [],
    )
    return refusals.length === 0 ? { message: text.tested } : { message: refusals.join(" "), failed: true }
  }
  return (
    <Card title={text.title} aside={<ActionButton label={text.test} action={test} />} flush>
      <ul className="items">
        {channels.map(({ name, sentAt, error }) => (
          <li key={name}>
            <TwoLines
              below={
                error ??
                (sentAt === null ? (
                  text.nothingSent
                ) : (
                  <>
                    {text.lastSent} <RelativeTime at={sentAt} />
                  </>
                ))
              }
            >
              <strong>{name}</strong>
            </TwoLines>
            {error !== null && <Badge tone="bad">{text.failing}</Badge>}
          </li>
        ))}
      </ul>
    </Card>
  )
}
