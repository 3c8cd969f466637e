// A job's token says how it is linked, so that the checker need not take the engine's word for it.

export const inSequence = (sequence: string, place: number) => `${sequence} #${place}`

export const withParents = (name: string, parents: readonly string[]) => `${name} after ${parents.join(" & ")}`

/** A parent is named by its token without its own parents. */
export function linksOf(token: string) {
  const [name = "", parents] = token.split(" after ")
  const [sequence, place] = name.split(" #")
  return { name, parents: parents?.split(" & ") ?? [], sequence: place && sequence, place: Number(place) }
}
