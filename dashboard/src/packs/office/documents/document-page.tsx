import { Download, FolderInput, RefreshCw, Trash2 } from "lucide-react"
import { call, download } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href, navigate, useAddress } from "../../../lib/address.ts"
import { ActionButton, DialogButton, RequestButton } from "../../../ui/actions.tsx"
import { SelectField } from "../../../ui/choices.tsx"
import { Card, Facts, Notice, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { Moment } from "../../../ui/time.tsx"
import { useCompanyChoices } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { CompanyOf, type Document, DocumentTable, MatchBadge } from "./document-table.tsx"
import { MatchCard } from "./match-card.tsx"
import { hasPreview, Preview } from "./preview.tsx"
import { documentsTitle, documentText } from "./text.ts"

export function DocumentPage({ id }: { id: number }) {
  const text = useText(documentText)
  const listTitle = useText(documentsTitle)
  const localize = useLocalize()
  return (
    <Loaded query={useLive("GET /documents/:id", { params: { id } }, { everyMs: 3000 })}>
      {(document) => (
        <Page
          title={document.name}
          badge={<MatchBadge {...document} />}
          subtitle={<CompanyOf {...document} />}
          back={{ label: listTitle, href: href(["documents"]) }}
          actions={<Actions {...document} />}
        >
          {document.note && <Notice tone="warn" title={localize(document.note)} />}
          <div className="side-by-side">
            <div className="stack">
              {hasPreview(document) && <Preview {...document} />}
              {Boolean(document.files) && <FilesIn id={id} />}
              {document.text !== null && (
                <Card title={document.ocr ? text.ocrText : text.text}>
                  <pre className="paper-text" tabIndex={0}>
                    {document.text}
                  </pre>
                </Card>
              )}
              {!hasPreview(document) && !document.files && document.text === null && (
                <Card title={text.paper}>
                  <p className="muted">{text.noPreview}</p>
                </Card>
              )}
            </div>
            <div className="stack">
              {!document.files && document.copyOf === null && <MatchCard document={document} />}
              <Details {...document} />
            </div>
          </div>
        </Page>
      )}
    </Loaded>
  )
}

function Actions({ id, name, company, note }: Document) {
  const text = useText(documentText)
  const office = useText(officeText)
  const others = useCompanyChoices().filter(({ value }) => value !== company)
  const params = { id }
  return (
    <>
      <RequestButton
        label={text.download}
        icon={Download}
        action={() => download("GET /documents/:id/content", { params }, name)}
      />
      {note && (
        <ActionButton
          label={text.readAgain}
          icon={RefreshCw}
          action={() => call("POST /documents/:id/read", { params }).then(() => ({ message: text.willBeRead }))}
        />
      )}
      {others.length > 0 && (
        <DialogButton
          button={{ label: text.move, icon: FolderInput }}
          title={text.moveTitle}
          submitLabel={text.move}
          action={async (field) => {
            await call("PUT /documents/:id/company", { params, body: { company: field("company") } })
            return { message: text.moved }
          }}
        >
          <SelectField label={office.company} name="company" required options={[{ value: "", label: "" }, ...others]} />
          <p className="muted">{text.moveHint}</p>
        </DialogButton>
      )}
      <DialogButton
        button={{ label: office.remove, icon: Trash2 }}
        title={text.removeTitle(name)}
        submitLabel={office.remove}
        action={async () => {
          await call("DELETE /documents/:id", { params })
          navigate(href(["documents"]))
          return { message: text.removed }
        }}
      >
        <p>{text.removeHint}</p>
      </DialogButton>
    </>
  )
}

function FilesIn({ id }: { id: number }) {
  const text = useText(documentText)
  const { cursor } = useAddress().query
  return (
    <PagedCard title={text.itsFiles} query={useLive("GET /documents", { query: { parent: id, cursor } })} empty={null}>
      {(items) => <DocumentTable documents={items} hideCompany />}
    </PagedCard>
  )
}

function Details({ storedAt, bytes, mail, parent, copyOf }: Document) {
  const text = useText(documentText)
  const format = useFormat()
  const linkTo = (id: number | null) => id !== null && <a href={href(["documents", id])}>{text.openOther}</a>
  return (
    <Card title={useText(commonText).details}>
      <Facts
        facts={[
          [text.stored, <Moment at={storedAt} />],
          [text.size, `${format.number(Math.ceil(bytes / 1024))} kB`],
          [text.sender, mail?.from],
          [text.subject, mail?.subject],
          [text.cameOutOf, linkTo(parent)],
          [text.copyOf, linkTo(copyOf)],
        ]}
      />
    </Card>
  )
}
