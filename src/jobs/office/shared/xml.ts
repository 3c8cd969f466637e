import { Array, Data, Effect, Stream } from "effect"
import { Xml } from "effect/encoding"

/** An element under its local name, because the services vary their prefixes. */
export interface XmlNode {
  readonly name: string
  readonly attributes: Readonly<Record<string, string>>
  readonly children: Array<XmlNode>
  text: string
}

/** The text is not XML that can safely be read. `reason` completes the phrase "it is…". */
export class UnreadableXml extends Data.TaggedError("UnreadableXml")<{ readonly reason: string }> {
  override get message() {
    return `The document is ${this.reason}.`
  }
}

const maxElements = 500_000
const maxDepth = 64
// Small enough that other jobs get their turn while a large document is read.
const chunkBytes = 64 * 1024

const declaredEncoding = /^(<\?xml\s[^>]*?)\sencoding\s*=\s*["']([^"'>]*)["']/

/** The name under which `TextDecoder` knows a document's encoding. */
const encodingOf = (bytes: Uint8Array) => {
  const start = Buffer.from(bytes.subarray(0, 200)).toString("latin1")
  if (start.startsWith("\xff\xfe")) return "utf-16le"
  if (start.startsWith("\xfe\xff")) return "utf-16be"
  // Issuers write ISO-8859-2 also as "ISO8859_2" or "Latin-2", and windows-1250 as "win1250" or "CP-1250".
  const name = (declaredEncoding.exec(start)?.[2] ?? "").toLowerCase().replace(/[^a-z\d]/g, "")
  // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
  if (name === "" || name.startsWith("utf")) return "utf-8"
  return name
    .replace(/^win(dows)?/, "cp")
    .replace(/^8859/, "iso8859")
    .replace(/^usascii$/, "ascii")
}

/** A document's text, read in the encoding that it declares. */
export const decodeXml = (bytes: Uint8Array) => {
  const encoding = encodingOf(bytes)
  return Effect.try({
    try: () => new TextDecoder(encoding, { fatal: true }).decode(bytes),
    catch: (error) =>
      new UnreadableXml({
        reason:
          error instanceof RangeError
            ? `XML in an unknown encoding (${encoding})`
            : `cut-off or malformed XML (its bytes are not ${encoding})`,
      }),
  })
}

/** Reads one well-formed document. Refuses HTML, a DOCTYPE (and with it entities), and cut-off input. */
export const parseXml = Effect.fnUntraced(function* (input: string | Uint8Array) {
  const text = typeof input === "string" ? input : yield* decodeXml(input)
  // The parser takes only UTF-8, and refuses a declaration that names anything else.
  const bytes = Buffer.from(text.replace(declaredEncoding, "$1"))
  const document: XmlNode = { name: "", attributes: {}, children: [], text: "" }
  const open = [document]
  let elements = 0

  const accept = (event: Xml.Event): string | undefined => {
    const parent = open.at(-1) ?? document
    if (event._tag === "Doctype") return "XML with a DOCTYPE, which is refused because it can declare entities"
    if (event._tag === "Text") parent.text += event.text
    if (event._tag === "EndElement") open.pop()
    if (event._tag !== "StartElement") return undefined
    if (++elements > maxElements) return `XML of more than ${maxElements} elements`
    const name = event.name.slice(event.name.indexOf(":") + 1)
    const node = { name, attributes: event.attributes, children: [], text: "" }
    parent.children.push(node)
    open.push(node)
    return undefined
  }

  if (/^\s*<(!doctype html|html)/i.test(text.slice(0, 200))) {
    return yield* new UnreadableXml({ reason: "an HTML page, not XML" })
  }
  const chunks = Array.makeBy(Math.ceil(bytes.length / chunkBytes), (i) =>
    bytes.subarray(i * chunkBytes, (i + 1) * chunkBytes),
  )
  yield* Stream.fromIterable(chunks, { chunkSize: 1 }).pipe(
    Stream.pipeThroughChannel(Xml.decode({ maxDepth, maxTokenSize: Infinity })),
    Stream.mapError((error) => new UnreadableXml({ reason: `cut-off or malformed XML (${error.message})` })),
    Stream.runForEachArray((events) => {
      for (const event of events) {
        const reason = accept(event)
        if (reason !== undefined) return new UnreadableXml({ reason })
      }
      return chunks.length > 1 ? Effect.yieldNow : Effect.void
    }),
  )
  return document.children[0] ?? document
})

/** The first element along a path of local names. */
export const child = (node: XmlNode | undefined, ...path: ReadonlyArray<string>): XmlNode | undefined =>
  path.reduce((parent, name) => parent?.children.find((candidate) => candidate.name === name), node)

/** Every direct child with this local name. */
export const children = (node: XmlNode | undefined, name: string): ReadonlyArray<XmlNode> =>
  node?.children.filter((candidate) => candidate.name === name) ?? []

/** The trimmed text along a path, or null where the element is absent or empty. */
export const textAt = (node: XmlNode | undefined, ...path: ReadonlyArray<string>): string | null =>
  child(node, ...path)?.text.trim() || null

/** An element to write, or nothing: absent parts are left out of their parent. */
export type XmlPart = Xml.Element | undefined

/** An element with children. */
export const element = (
  name: string,
  parts: ReadonlyArray<XmlPart | string>,
  attributes: Readonly<Record<string, string>> = {},
): Xml.Element => ({ name, attributes, children: parts.filter((part) => part !== undefined) })

/** One text element for each field that has a value, in the order given. */
export const fields = (
  values: Readonly<Record<string, string | number | boolean | null | undefined>>,
): ReadonlyArray<XmlPart> =>
  Object.entries(values).map(([name, value]) =>
    value === null || value === undefined ? undefined : element(name, [String(value)]),
  )

const entities: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "\r": "&#13;",
}
const escaped = (text: string) => text.replace(/[&<>"\r]/g, (character) => entities[character] ?? character)

// Xml.encodeString would do, but starting its channel costs more than writing a whole request.
const render = (part: Xml.Element | string): string => {
  if (typeof part === "string") return escaped(part)
  const attributes = Object.entries(part.attributes).map(([name, value]) => ` ${name}="${escaped(value)}"`)
  return `<${part.name}${attributes.join("")}>${part.children.map(render).join("")}</${part.name}>`
}

/** Writes a whole document, with its text escaped. */
export const renderXml = (root: Xml.Element): string => `<?xml version="1.0" encoding="UTF-8"?>${render(root)}`
