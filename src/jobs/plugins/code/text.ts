import { Predicate } from "effect"
import { inspect } from "node:util"
import { messageOf } from "../../../index.ts"

/** Whatever a plugin logs or throws, as text: an error by its message, other objects as JSON where they have one. */
export const asText = (value: unknown): string => {
  try {
    return Predicate.isObjectKeyword(value) && !(value instanceof Error)
      ? (JSON.stringify(value) ?? inspect(value))
      : messageOf(value)
  } catch {
    return inspect(value, { depth: 3, breakLength: Infinity, customInspect: false })
  }
}
