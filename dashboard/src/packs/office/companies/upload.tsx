import { useMutation } from "@tanstack/react-query"
import { Upload } from "lucide-react"
import { useState } from "react"
import { call } from "../../../api/client.ts"
import { refreshAll } from "../../../api/live.ts"
import { useCan } from "../../../api/session.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { Button } from "../../../ui/button.tsx"
import { SelectField } from "../../../ui/choices.tsx"
import { Dialog } from "../../../ui/dialog.tsx"
import { useExplanation } from "../../../ui/explain.ts"
import { Notice } from "../../../ui/layout.tsx"
import { showToast } from "../../../ui/toasts.tsx"
import { uploadText } from "./form-text.ts"
import { UploadPreview } from "./upload-preview.tsx"

/** The bytes are read once, so that what is confirmed is what was previewed, even if the file is saved again. */
interface Chosen {
  readonly bytes: Uint8Array
  readonly isCsv: boolean
  readonly encoding: string
}

const upload = ({ bytes, encoding }: Chosen, preview: boolean) =>
  call("POST /companies/upload", { query: { preview, encoding }, body: bytes })

export function UploadButton({ primary }: { primary?: boolean }) {
  const text = useText(uploadText)
  const [isOpen, setOpen] = useState(false)
  if (!useCan()("POST /companies/upload")) return null
  return (
    <>
      <Button
        label={text.upload}
        icon={Upload}
        variant={primary ? "primary" : undefined}
        onClick={() => setOpen(true)}
      />
      {isOpen && <UploadDialog onClose={() => setOpen(false)} />}
    </>
  )
}

function UploadDialog({ onClose }: { onClose: () => void }) {
  const text = useText(uploadText)
  const common = useText(commonText)
  const explain = useExplanation()
  const preview = useMutation({ mutationFn: (chosen: Chosen) => upload(chosen, true) })
  const confirm = useMutation({
    mutationFn: (chosen: Chosen) => upload(chosen, false),
    onSuccess({ created, updated }) {
      showToast({ message: text.done(created, updated) })
      onClose()
    },
    onSettled: refreshAll,
  })
  const chosen = preview.variables
  const look = (next: Chosen) => {
    confirm.reset()
    preview.mutate(next)
  }
  const choose = async (file: File) =>
    look({
      bytes: new Uint8Array(await file.arrayBuffer()),
      isCsv: !/\.xlsx?$/i.test(file.name),
      encoding: chosen?.encoding ?? "utf-8",
    })
  const error = confirm.error ?? preview.error
  const toSave = preview.data?.changes.length ?? 0

  return (
    <Dialog title={text.upload} onClose={onClose}>
      {!preview.data && <p className="muted">{text.hint}</p>}
      <label className="field">
        <span>{text.file}</span>
        <input
          className="input"
          type="file"
          accept=".xlsx,.csv,.txt"
          // A corrected file has the same name, and choosing it again has to count as a change.
          onClick={({ currentTarget }) => (currentTarget.value = "")}
          onChange={({ target }) => target.files?.[0] && void choose(target.files[0])}
        />
      </label>
      {chosen?.isCsv && (
        <SelectField
          label={text.encoding}
          options={Object.entries(text.encodings).map(([value, label]) => ({ value, label }))}
          value={chosen.encoding}
          onChange={({ target }) => look({ ...chosen, encoding: target.value })}
        />
      )}
      <div className="stack" aria-live="polite">
        {preview.isPending && <p className="muted">{text.reading}</p>}
        {preview.data && <UploadPreview report={preview.data} />}
        {error && <Notice tone="bad" title={explain(error)} />}
      </div>
      <div className="row form-actions">
        <Button label={common.goBack} onClick={onClose} />
        {chosen && toSave > 0 && (
          <Button
            label={text.confirm(toSave)}
            variant="primary"
            busy={confirm.isPending}
            onClick={() => confirm.mutate(chosen)}
          />
        )}
      </div>
    </Dialog>
  )
}
