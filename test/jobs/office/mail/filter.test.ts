import { expect, it } from "vitest"
import { matchesAttachment } from "../../../../src/jobs/office/mail/filter.ts"

it.each([
  ["*.pdf", "SZÁMLA.PDF", true],
  ["*.pdf", "invoice.pdf.exe", false],
  ["*.pdf; *.xml,", "data.xml", true],
  ["számla*2026*.pdf", "Sza\u0301mla_2026_01.pdf", true],
  ["ab*ba", "aba", false],
  ["pdf", "invoice.pdf", true],
  ["(1).*", "(1)x", false],
])("the pattern %s against the attachment %s gives %s", (attachment, name, matches) => {
  expect(matchesAttachment({ attachment }, name)).toBe(matches)
})
