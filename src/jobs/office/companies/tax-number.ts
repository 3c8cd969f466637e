/** The check of Hungarian tax and bank account numbers: weighted 9, 7, 3, 1…, the digits' sum ends in 0. */
export const passesCheckDigit = (digits: string): boolean =>
  digits.split("").reduce((sum, digit, i) => sum + Number(digit) * ([9, 7, 3, 1][i % 4] ?? 0), 0) % 10 === 0

/** The 8-digit taxpayer id of `12892312-2-41`, `12892312241`, `12892312` or `HU12892312`. */
export const parseTaxNumber = (text: string): string | undefined =>
  /^(?:HU)?(\d{8})(?:[1-5]\d{2})?$/i.exec(text.replace(/[\s\p{Pd}]/gu, ""))?.[1]
