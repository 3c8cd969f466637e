import type { Answer } from "../../../api/routes.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { useFormat } from "../../../i18n/format.ts"
import { Badge, type Tone } from "../../../ui/badge.tsx"
import { Notice } from "../../../ui/layout.tsx"
import { uploadText } from "./form-text.ts"

type Report = Answer<"POST /companies/upload">
type Change = Report["changes"][number]

export function UploadPreview({ report }: { report: Report }) {
  const text = useText(uploadText)
  const { created, updated, unchanged, changes, problems, warnings } = report
  return (
    <>
      <h3>{text.counts(created, updated, unchanged)}</h3>
      <Notes tone="bad" title={text.problems(problems.length)} notes={problems} />
      <Notes tone="warn" title={text.warnings(warnings.length)} notes={warnings} />
      {changes.length > 0 && (
        <ul className="short-list" aria-label={text.changes} tabIndex={0}>
          {changes.map((change) => (
            <ChangeLine key={change.line} change={change} />
          ))}
        </ul>
      )}
    </>
  )
}

function Notes({ tone, title, notes }: { tone: Tone; title: string; notes: Report["problems"] }) {
  const text = useText(uploadText)
  const localize = useLocalize()
  if (notes.length === 0) return null
  return (
    <Notice tone={tone} title={title}>
      <ul className="short-list" tabIndex={0}>
        {notes.map(({ line, localized }, index) => (
          <li key={index}>
            <strong>{text.line(line)}:</strong> {localize(localized)}
          </li>
        ))}
      </ul>
    </Notice>
  )
}

function ChangeLine({ change: { name, taxNumber, action, fields } }: { change: Change }) {
  const text = useText(uploadText)
  const common = useText(commonText)
  const format = useFormat()
  const describe = ({ field, from, to }: Change["fields"][number]) => {
    const shown = (value: string | null) => {
      if (value === null) return text.none
      if (field === "syncFrom") return format.moment(value)
      return field === "active" || field === "digest" ? common[value === "true" ? "on" : "off"] : value
    }
    if (field === "credentials") return text.fields[field]
    return `${text.fields[field]}: ${action === "created" ? "" : `${shown(from)} → `}${shown(to)}`
  }
  return (
    <li>
      <strong>{name}</strong> {action === "created" && <Badge tone="good">{text.created}</Badge>}
      <div className="muted small">{[taxNumber, ...fields.map(describe)].join(" · ")}</div>
    </li>
  )
}
