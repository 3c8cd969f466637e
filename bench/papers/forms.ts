// Turns the text of a paper into each form in which it reaches an office.
import { execFileSync } from "node:child_process"
import { buffer } from "node:stream/consumers"
import yazl from "yazl"
import { a4, pdfOf, type PdfPage } from "../../src/jobs/office/simulators/pdf.ts"
import type { Random } from "../chaos/random.ts"

export const zipOf = (files: Readonly<Record<string, Uint8Array>>) => {
  const zip = new yazl.ZipFile()
  for (const [name, content] of Object.entries(files)) {
    zip.addBuffer(Buffer.from(content), name, { mtime: new Date("2026-03-01") })
  }
  zip.end()
  return buffer(zip.outputStream)
}

/** A message with one attachment. With the type `message/rfc822`, that is a forwarded message. */
export const mailOf = (name: string, content: Uint8Array, type = "application/octet-stream") => {
  const [boundary, file] = [`part-${content.length}`, Buffer.from(content)]
  return Buffer.from(
    [
      "From: ugyfel@example.test",
      "Subject: Fwd: szamla",
      "MIME-Version: 1.0",
      `Content-Type: multipart/mixed; boundary="${boundary}"`,
      "",
      `--${boundary}`,
      "",
      "Mellekelve kuldom.",
      `--${boundary}`,
      `Content-Type: ${type}`,
      `Content-Disposition: attachment; filename="${name}"`,
      ...(type === "message/rfc822"
        ? ["", file.toString()]
        : ["Content-Transfer-Encoding: base64", "", file.toString("base64").replace(/.{76}/g, "$&\r\n")]),
      `--${boundary}--`,
    ].join("\r\n"),
  )
}

const uint32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer)

/** A winmail.dat with one attachment, whose name is in a Unicode property as Outlook writes it. */
export const tnefOf = (name: string, content: Uint8Array) => {
  const attribute = (id: number, value: Uint8Array) => {
    const checksum = uint32(value.reduce((sum, byte) => sum + byte, 0)).subarray(0, 2)
    return [Buffer.of(2), uint32(id), uint32(value.length), value, checksum]
  }
  const longName = Buffer.from(`${name}\0`, "utf16le")
  const properties = [...[1, 0x3707_001f, 1, longName.length].map(uint32), longName, Buffer.alloc(-longName.length & 3)]
  return Buffer.concat([
    uint32(0x223e_9f78),
    Buffer.of(1, 0),
    ...attribute(0x0006_9002, Buffer.alloc(14)),
    ...attribute(0x0001_8010, Buffer.from("SZAMLA~1.PDF\0")),
    ...attribute(0x0006_800f, content),
    ...attribute(0x0006_9005, Buffer.concat(properties)),
  ])
}

/** Turns the page about its middle, and shrinks it by `scale`. */
const turned = (degrees: number, scale: number) => {
  const [cos, sin] = [Math.cos, Math.sin].map((part) => (scale * part((degrees * Math.PI) / 180)).toFixed(5))
  const [x, y] = [a4.width / 2, a4.height / 2]
  return `1 0 0 1 ${x} ${y} cm ${cos} ${sin} ${-Number(sin)} ${cos} 0 0 cm 1 0 0 1 ${-x} ${-y} cm`
}

const specks = (random: Random) =>
  Array.from({ length: 150 }, () => `${random.between(0, a4.width)} ${random.between(0, a4.height)} 0.6 0.6 re f`)

const toJpeg = (page: PdfPage, dpi: number, quality: number) =>
  execFileSync("pdftoppm", ["-jpeg", "-jpegopt", `quality=${quality}`, "-r", String(dpi), "-singlefile", "-"], {
    input: pdfOf(page),
  })

/** A PDF that is only a picture: at 150 or 200 dpi, dusty, and up to 1.5 degrees askew. */
export const scanOf = (page: PdfPage, random: Random) => {
  const dpi = random.chance(0.5) ? 150 : 200
  const under = ["0.15 g", ...specks(random), turned(random.between(-15, 15) / 10, 1)].join("\n")
  const [width = 0, height = 0] = [a4.width, a4.height].map((points) => Math.ceil((points * dpi) / 72))
  return pdfOf({ texts: [], picture: { jpeg: toJpeg({ ...page, under }, dpi, 50), width, height } })
}

/** A JPEG of a page on a desk: up to 5 degrees askew, darker towards one side, and sometimes upside down. */
export const photoOf = (page: PdfPage, random: Random) => {
  const shadow = Array.from(
    { length: 60 },
    (_, band) => `${(0.95 - band * 0.007).toFixed(3)} g ${band * 10} 0 11 842 re f`,
  )
  const angle = random.between(-50, 50) / 10 + (random.chance(0.2) ? 180 : 0)
  const under = ["0.35 g 0 0 595 842 re f", turned(angle, 0.9), ...shadow, "0.1 g", ...specks(random)].join("\n")
  return toJpeg({ ...page, under }, 200, 60)
}
