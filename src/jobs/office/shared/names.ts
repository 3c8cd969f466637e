const hungarian = new Intl.Collator("hu", { numeric: true })

/** Sorts as Hungarians do: Á with A, Ö after O, Cs after C. The embedded database has no such collation. */
export const compareNames = (a: string, b: string): number => hungarian.compare(a, b)

/** A text without its letter case and accents. */
export const fold = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase()

/** A test of whether a text has every word of a search, in any letter case and with or without accents. */
export const hasWordsOf = (search: string) => {
  const words = fold(search).split(/\s+/)
  return (text: string) => {
    const folded = fold(text)
    return words.every((word) => folded.includes(word))
  }
}
