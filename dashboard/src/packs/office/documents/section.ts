import { Files } from "lucide-react"
import { createElement } from "react"
import type { DocumentsApi } from "../../../../../src/jobs/office/documents/api.ts"
import type { UploadLinksApi } from "../../../../../src/jobs/office/upload-links/api.ts"
import { defineSection, numbered } from "../../../shell/section.ts"
import { DocumentPage } from "./document-page.tsx"
import { DocumentsPage } from "./documents-page.tsx"
import { LinksPage } from "./links-page.tsx"
import { documentsTitle } from "./text.ts"

declare module "../../../api/routes.ts" {
  interface PackApis {
    documents: typeof DocumentsApi
    uploadLinks: typeof UploadLinksApi
  }
}

const NumberedPage = numbered(DocumentPage)

export default defineSection({
  name: "documents",
  title: documentsTitle,
  icon: Files,
  key: "d",
  order: 50,
  List: DocumentsPage,
  One: ({ id }) => (id === "links" ? createElement(LinksPage) : createElement(NumberedPage, { id })),
})
