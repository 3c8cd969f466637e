import { Copy } from "lucide-react"
import { stringifyExact } from "../../../src/domain/json/exact.ts"
import { useText } from "../i18n/catalog.ts"
import { commonText } from "../i18n/common.ts"
import { useFormat } from "../i18n/format.ts"
import type { Tone } from "./badge.tsx"
import { Button } from "./button.tsx"
import { Card } from "./layout.tsx"
import { showToast } from "./toasts.tsx"

export function Code({ children }: { children: string }) {
  const common = useText(commonText)
  const copy = () => void navigator.clipboard.writeText(children).then(() => showToast({ message: common.copied }))
  return (
    <div className="code">
      <pre>{children}</pre>
      {/* Browsers offer the clipboard only over HTTPS and on loopback. */}
      {isSecureContext && <Button label={common.copy} icon={Copy} iconOnly variant="quiet" onClick={copy} />}
    </div>
  )
}

export function Json({ value }: { value: unknown }) {
  return <Code>{stringifyExact(value, 2)}</Code>
}

/** Left out where the value is null. */
export function JsonCard({ title, value }: { title: string; value: unknown }) {
  return (
    value !== null && (
      <Card title={title}>
        <Json value={value} />
      </Card>
    )
  )
}

interface LogLine {
  readonly at: string
  readonly level: string
  readonly message: string
}

const levelTone = (level: string): Tone | undefined =>
  /^(error|fatal)/i.test(level) ? "bad" : /^warn/i.test(level) ? "warn" : undefined

export function Log({ lines }: { lines: readonly LogLine[] }) {
  const common = useText(commonText)
  const format = useFormat()
  if (lines.length === 0) return null
  return (
    <ol className="log" aria-label={common.log}>
      {lines.map(({ at, level, message }, index) => (
        <li key={index} data-tone={levelTone(level)}>
          <time dateTime={at}>{format.clockWithSeconds(at)}</time>
          {levelTone(level) ? (
            <span className="toned">{`${level.toUpperCase()} ${message}`}</span>
          ) : (
            <span>{message}</span>
          )}
        </li>
      ))}
    </ol>
  )
}
