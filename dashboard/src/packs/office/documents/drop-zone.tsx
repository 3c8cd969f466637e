import { Upload } from "lucide-react"
import { useEffect, useRef, useState } from "react"
import { useText } from "../../../i18n/catalog.ts"
import { InvalidInput, useExplanation } from "../../../ui/explain.ts"
import { Notice } from "../../../ui/layout.tsx"
import { uploadText } from "./text.ts"
import "./documents.css"

const MAX_BYTES = 50 * 1024 ** 2
const MAX_NAME_LENGTH = 200

interface Props {
  readonly hint?: string | undefined
  readonly send: (name: string, bytes: Uint8Array) => Promise<{ readonly duplicate: boolean } | void>
}

interface Outcome {
  readonly name: string
  readonly duplicate?: boolean | undefined
  readonly error?: Error
}

/** Takes files by dropping or choosing, and sends them one at a time. One that fails does not stop the rest. */
export function DropZone({ hint, send }: Props) {
  const text = useText(uploadText)
  const explain = useExplanation()
  const [isOver, setOver] = useState(false)
  const [total, setTotal] = useState(0)
  const [outcomes, setOutcomes] = useState<readonly Outcome[]>([])
  const lastUpload = useRef(Promise.resolve())

  const upload = async (file: File): Promise<Outcome> => {
    try {
      if (file.size > MAX_BYTES) throw new InvalidInput(text.tooLarge)
      const answer = await send(file.name.slice(-MAX_NAME_LENGTH), new Uint8Array(await file.arrayBuffer()))
      return { name: file.name, duplicate: answer?.duplicate }
    } catch (error) {
      return { name: file.name, error: error as Error }
    }
  }
  const take = (files: FileList | null) => {
    for (const file of files ?? []) {
      setTotal((count) => count + 1)
      lastUpload.current = lastUpload.current
        .then(() => upload(file))
        .then((outcome) => setOutcomes((earlier) => [...earlier, outcome]))
    }
  }

  const isBusy = outcomes.length < total
  useEffect(() => {
    const askFirst = (event: Event) => isBusy && event.preventDefault()
    addEventListener("beforeunload", askFirst)
    return () => removeEventListener("beforeunload", askFirst)
  }, [isBusy])

  const known = outcomes.filter(({ duplicate }) => duplicate).length
  const arrived = outcomes.filter(({ duplicate, error }) => !duplicate && !error).length
  const done = [arrived > 0 && text.arrived(arrived), known > 0 && text.known(known)].filter(Boolean).join(" ")
  return (
    <div className="stack tight">
      <label
        className="drop-zone"
        data-over={isOver}
        onDragOver={(event) => {
          event.preventDefault()
          setOver(true)
        }}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => {
          event.preventDefault()
          setOver(false)
          take(event.dataTransfer.files)
        }}
      >
        <Upload />
        <strong>{text.drop}</strong>
        <span className="muted small">
          {text.kinds} {hint}
        </span>
        <input
          className="unseen"
          type="file"
          multiple
          onChange={({ target }) => {
            take(target.files)
            // So that choosing the same file again counts as a change.
            target.value = ""
          }}
        />
      </label>
      <div className="stack tight file-name" aria-live="polite">
        {isBusy ? (
          <Notice tone="busy" title={text.progress(outcomes.length, total)} />
        ) : (
          done && <Notice tone="good" title={done} />
        )}
        {outcomes.map(
          ({ name, error }, index) =>
            error && (
              <Notice key={index} tone="bad" title={name}>
                {explain(error)}
              </Notice>
            ),
        )}
      </div>
    </div>
  )
}
