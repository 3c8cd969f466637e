const truths = new Map([
  ["true", true],
  ["1", true],
  ["false", false],
  ["0", false],
])

/** True or false as a file or an SQL driver gives it: also as text in any letter case, or as 1 or 0. */
export const readTruth = (value: unknown): boolean | undefined => truths.get(String(value).toLowerCase())
