// Reads the attachments of Outlook's winmail.dat (TNEF, [MS-OXTNEF]). The one library for it on npm comes with a
// logger and a command line of its own, and holds each byte as a JavaScript number.

/** Reads a buffer from its start, and throws at a length that reaches past its end. */
const cursorOn = (bytes: Buffer) => {
  let at = 0
  const take = (length: number) => {
    if (at + length > bytes.length) throw new RangeError("The file ends too early.")
    return bytes.subarray(at, (at += length))
  }
  const uint32 = () => take(4).readUInt32LE()
  /** A value that follows its own length, and is padded to a multiple of four bytes. */
  const padded = () => {
    const value = take(uint32())
    take(-value.length & 3)
    return value
  }
  return { take, uint32, padded, left: () => bytes.length - at }
}

const attribute = { codePage: 0x9007, attachmentStart: 0x9002, data: 0x800f, shortName: 0x8010, properties: 0x9005 }
const property = { data: 0x3701, longName: 0x3707, firstNamed: 0x8000 }
const valueType = { object: 0x0d, text: 0x1e, unicode: 0x1f, binary: 0x102, guid: 0x48, multiple: 0x1000 }
const variableTypes = [valueType.object, valueType.text, valueType.unicode, valueType.binary]
const eightByteTypes = [0x05, 0x06, 0x07, 0x14, 0x40]
const guidBytes = 16

/** The properties of an attachment that hold text or bytes. */
function* propertiesIn(block: Buffer) {
  const { take, uint32, padded } = cursorOn(block)
  for (let left = uint32(); left > 0; left--) {
    const tag = uint32()
    const [id, type] = [tag >>> 16, tag & 0xffff & ~valueType.multiple]
    if (id >= property.firstNamed) {
      take(guidBytes)
      const namedByNumber = uint32() === 0
      if (namedByNumber) uint32()
      else padded()
    }
    const isVariable = variableTypes.includes(type)
    for (let values = isVariable || tag & valueType.multiple ? uint32() : 1; values > 0; values--) {
      if (isVariable) yield { id, type, value: padded() }
      else take(type === valueType.guid ? guidBytes : eightByteTypes.includes(type) ? 8 : 4)
    }
  }
}

const textIn = (value: Buffer, encoding: string) =>
  new TextDecoder(encoding).decode(value.subarray(0, 1000)).replaceAll("\0", "")

/** The attached files. It stops once it has more than `most`, and throws where the file is damaged. */
export const tnefAttachments = (content: Uint8Array, most: number) => {
  const { take, uint32, left } = cursorOn(Buffer.from(content.buffer, content.byteOffset, content.length))
  const [signatureAndKey, level, checksum] = [6, 1, 2]
  const files: Array<{ name: string; content: Uint8Array }> = []
  let encoding = "windows-1250"
  take(signatureAndKey)
  // Outlook may leave a line break after the last attribute.
  while (left() > 2 && files.length <= most) {
    take(level)
    const id = uint32() & 0xffff
    const value = take(uint32())
    take(checksum)
    if (id === attribute.codePage && /^125[0-8]$/.test(String(value.readUInt32LE()))) {
      encoding = `windows-${value.readUInt32LE()}`
    }
    if (id === attribute.attachmentStart) files.push({ name: String(files.length + 1), content: new Uint8Array() })
    const file = files.at(-1)
    if (file === undefined) continue
    if (id === attribute.data) file.content = value
    if (id === attribute.shortName) file.name = textIn(value, encoding) || file.name
    for (const found of id === attribute.properties ? propertiesIn(value) : []) {
      if (found.id === property.longName) {
        file.name = textIn(found.value, found.type === valueType.unicode ? "utf-16le" : encoding)
      }
      // An attached message is an object: an interface's id, and then a TNEF file of its own.
      if (found.id === property.data)
        file.content = found.value.subarray(found.type === valueType.object ? guidBytes : 0)
    }
  }
  return files
}
