/** Text at a place on an A4 page, in points from its top left corner. */
export interface PdfText {
  readonly x: number
  readonly y: number
  readonly text: string
  readonly size?: number
  readonly bold?: boolean
}

export interface PdfPage {
  readonly texts: ReadonlyArray<PdfText>
  readonly font?: "Helvetica" | "Times" | "Courier"
  /** PDF operators that run before the text, such as a background or a rotation. */
  readonly under?: string
  /** A JPEG that fills the page, as in a scan. */
  readonly picture?: { readonly jpeg: Uint8Array; readonly width: number; readonly height: number }
}

export const a4 = { width: 595, height: 842 }

// The standard encoding lacks these four letters, so they take the places of four control characters.
const doubleAcutes = "őűŐŰ"
const encoding =
  "<< /BaseEncoding /WinAnsiEncoding /Differences [1 /ohungarumlaut /uhungarumlaut /Ohungarumlaut /Uhungarumlaut] >>"

const escaped = (text: string) =>
  text.replace(/[\\()]/g, "\\$&").replace(/[őűŐŰ]/g, (letter) => `\\00${doubleAcutes.indexOf(letter) + 1}`)

const stream = (dictionary: string, data: string) =>
  `<< ${dictionary} /Length ${data.length} >>\nstream\n${data}\nendstream`

/** A PDF of one page. */
export const pdfOf = ({ texts, font = "Helvetica", under = "", picture }: PdfPage): Buffer => {
  const drawing = [
    under,
    picture ? `q ${a4.width} 0 0 ${a4.height} 0 0 cm /Scan Do Q` : "",
    ...texts.map(
      ({ x, y, text, size = 10, bold }) =>
        `BT /${bold ? "Bold" : "Plain"} ${size} Tf ${x} ${a4.height - y} Td (${escaped(text)}) Tj ET`,
    ),
  ]
  const fontNamed = (name: string) => `<< /Type /Font /Subtype /Type1 /BaseFont /${name} /Encoding ${encoding} >>`
  const resources = `/Font << /Plain 5 0 R /Bold 6 0 R >> ${picture ? "/XObject << /Scan 7 0 R >>" : ""}`
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
    `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 ${a4.width} ${a4.height}] /Resources << ${resources} >> /Contents 4 0 R >>`,
    stream("", drawing.join("\n")),
    fontNamed(font === "Times" ? "Times-Roman" : font),
    fontNamed(`${font}-Bold`),
    ...(picture
      ? [
          stream(
            `/Subtype /Image /Width ${picture.width} /Height ${picture.height} /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode`,
            Buffer.from(picture.jpeg).toString("latin1"),
          ),
        ]
      : []),
  ]
  let file = "%PDF-1.4\n"
  const offsets = objects.map((object, index) => {
    const offset = file.length
    file += `${index + 1} 0 obj\n${object}\nendobj\n`
    return `${String(offset).padStart(10, "0")} 00000 n \n`
  })
  const size = objects.length + 1
  file += `xref\n0 ${size}\n0000000000 65535 f \n${offsets.join("")}trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`
  return Buffer.from(file, "latin1")
}
