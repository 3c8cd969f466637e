import { inspect, types } from "node:util"

/** Any value as text: a string as it is, an error by its message, the rest as JSON where it has one. */
export const messageOf = (value: unknown): string => {
  if (typeof value === "string") return value
  try {
    if (types.isNativeError(value) || value instanceof Error) return String(value.message || value.name)
    return JSON.stringify(value) ?? inspect(value)
  } catch {
    return inspect(value, { depth: 3, breakLength: Infinity })
  }
}
