import { createStore } from "../lib/store.ts"

// Two servers mounted on one origin each have their own token.
const keyOf = (field: string) => `cronqueue.${field}:${location.pathname}`

/** Kept for the life of the tab, and never put in an address. */
export const credentials = createStore({
  token: sessionStorage.getItem(keyOf("token")) ?? "",
  name: sessionStorage.getItem(keyOf("name")) ?? "",
})

credentials.subscribe(() => {
  for (const [field, value] of Object.entries(credentials.get())) sessionStorage.setItem(keyOf(field), value)
})
