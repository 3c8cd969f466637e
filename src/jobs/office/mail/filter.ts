import type { MailFilter } from "./api.ts"
import type { Envelope } from "./imap.ts"

// Apple's mail programs send accents as separate marks.
const fold = (text: string) => text.normalize().toLowerCase()

const contains = (text: string, part: string | undefined) =>
  part === undefined || fold(text).includes(fold(part).trim())

/** Filters run here and not on the server, since servers differ in how they search accented text. */
export const matchesMessage = (filter: MailFilter, { from, subject }: Envelope) =>
  contains(from, filter.from) && contains(subject, filter.subject)

/** `*` stands for any text. A pattern without one is looked for anywhere in the name. */
const matchesPattern = (name: string, pattern: string) => {
  const [first = "", ...rest] = pattern.split("*")
  const last = rest.pop()
  if (last === undefined) return name.includes(first)
  let position = first.length
  for (const part of rest) {
    const found = name.indexOf(part, position)
    if (found < 0) return false
    position = found + part.length
  }
  return name.startsWith(first) && name.slice(position).endsWith(last)
}

/** What is wanted may be inside one of these, which the document store opens. */
const container = /\.(zip|7z|rar|msg)$|^winmail\.dat$/i

export const matchesAttachment = ({ attachment = "*" }: MailFilter, name: string) =>
  container.test(name) ||
  fold(attachment)
    .split(/[,;]/)
    .some((pattern) => pattern.trim() !== "" && matchesPattern(fold(name), pattern.trim()))
