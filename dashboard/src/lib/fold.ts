/** Text as a search compares it: in lower case and without accents. */
export const fold = (text: string): string => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase()

/** Whether `text` has every word of `search`, as the server's searches have it. */
export const hasWords = (text: string, search: string): boolean =>
  fold(search)
    .split(/\s+/)
    .every((word) => fold(text).includes(word))
