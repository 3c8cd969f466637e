import { useQuery } from "@tanstack/react-query"
import { ChevronLeft, ChevronRight } from "lucide-react"
import { useState } from "react"
import { ErrorReply, fetchBlob } from "../../../api/client.ts"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { Button } from "../../../ui/button.tsx"
import { useExplanation } from "../../../ui/explain.ts"
import { Card } from "../../../ui/layout.tsx"
import type { Document } from "./document-table.tsx"
import { documentText } from "./text.ts"

const pictureTypes = ["image/jpeg", "image/png", "image/webp", "image/gif"]

export const hasPreview = ({ contentType, textState }: Document) =>
  [...pictureTypes, "application/pdf"].includes(contentType) && textState !== "broken" && textState !== "encrypted"

/** Draws a paper on a canvas. The browser decodes only pixels, so nothing in a stranger's file can run. */
export function Preview({ id, name, contentType, pages }: Document) {
  const text = useText(documentText)
  const common = useText(commonText)
  const explain = useExplanation("unreachable")
  const [page, setPage] = useState(1)
  const { data: picture, error } = useQuery({
    queryKey: ["document picture", id, page],
    queryFn: async () =>
      createImageBitmap(
        await (contentType === "application/pdf"
          ? fetchBlob("GET /documents/:id/pages/:page", { params: { id, page } })
          : fetchBlob("GET /documents/:id/content", { params: { id } })),
      ).catch(() => null),
    staleTime: "static",
    gcTime: 0,
  })
  const last = pages ?? 1
  const pager = last > 1 && (
    <div className="row">
      <Button
        label={text.previousPage}
        icon={ChevronLeft}
        iconOnly
        busy={page === 1}
        onClick={() => setPage(page - 1)}
      />
      <span className="muted small">{text.page(page, last)}</span>
      <Button
        label={common.nextPage}
        icon={ChevronRight}
        iconOnly
        busy={page === last}
        onClick={() => setPage(page + 1)}
      />
    </div>
  )
  return (
    <Card title={text.paper} aside={pager}>
      {picture ? (
        <canvas
          className="paper"
          role="img"
          aria-label={name}
          width={picture.width}
          height={picture.height}
          ref={(canvas) => canvas?.getContext("2d")?.drawImage(picture, 0, 0)}
        />
      ) : error || picture === null ? (
        <p className="muted">{error instanceof ErrorReply ? explain(error) : text.noPreview}</p>
      ) : (
        <div className="skeleton" role="progressbar" aria-label={common.loading} />
      )}
    </Card>
  )
}
