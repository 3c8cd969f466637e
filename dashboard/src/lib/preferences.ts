import { createStore, type Store } from "./store.ts"

/** One of a few choices, remembered by the browser and mirrored on the root element. */
function preference<const A extends string>(
  name: string,
  attribute: string,
  choices: readonly A[],
  initial: A,
): Store<A> {
  const key = `cronqueue.${name}`
  const store = createStore(choices.find((choice) => choice === localStorage.getItem(key)) ?? initial)
  document.documentElement.setAttribute(attribute, store.get())
  store.subscribe(() => {
    localStorage.setItem(key, store.get())
    document.documentElement.setAttribute(attribute, store.get())
  })
  return store
}

const browserLanguage = navigator.languages.find((language) => /^(en|hu)\b/.test(language))

export const locale = preference("locale", "lang", ["en", "hu"], browserLanguage?.startsWith("hu") ? "hu" : "en")
export const theme = preference("theme", "data-theme", ["system", "light", "dark"], "system")
