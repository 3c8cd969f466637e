import { closest, distance } from "fastest-levenshtein"

const squash = (word: string) => word.toLowerCase().replaceAll(/[-_\s]/g, "")

/** The known word that is within two letters of `typed`. */
export const misspelt = (typed: string, known: ReadonlyArray<string>): string | undefined => {
  const word = squash(typed.slice(0, 100))
  const best = closest(word, known.map(squash)) ?? ""
  return distance(word, best) <= Math.min(2, word.length / 2)
    ? known.find((candidate) => squash(candidate) === best)
    : undefined
}

/** The known word that `typed` is probably a slip for, or the start of. */
export const nearest = (typed: string, known: ReadonlyArray<string>): string | undefined => {
  const word = squash(typed.slice(0, 100))
  return misspelt(typed, known) ?? known.find((candidate) => word.length > 3 && squash(candidate).startsWith(word))
}

/** The end of a message about an unknown word: the nearest known one, or else all of them. */
export const suggest = (typed: string, known: ReadonlyArray<string>): string => {
  const guess = nearest(typed, known)
  return guess === undefined ? `Known here: ${known.join(", ")}.` : `Did you mean "${guess}"?`
}
