import { expect, it, vi } from "vitest"
import { linesInEnglish } from "./english.ts"

// It reads the browser's storage as it loads.
vi.mock("../../dashboard/src/lib/preferences.ts", () => ({}))

const files = import.meta.glob<object>(
  ["../../dashboard/src/**/*text.ts", "../../dashboard/src/{i18n/common,reasons/hungarian,reasons/slot-causes}.ts"],
  { eager: true },
)

/** Every string in a value. A function is asked for its words, with 2 for whatever it takes. */
function stringsIn(value: unknown): Array<string> {
  if (typeof value === "string") return [value]
  if (typeof value === "function") {
    for (const argument of [2, ["2"], "2"]) {
      try {
        return stringsIn(value(argument, argument, argument))
      } catch {
        // It takes another kind of argument.
      }
    }
    return stringsIn(
      String(value)
        .match(/(["`]).*?\1/g)
        ?.map((literal) => literal.slice(1, -1).replace(/\$\{.*?\}/g, "")),
    )
  }
  if (typeof value !== "object" || value === null) return []
  if ("hu" in value) return stringsIn(value.hu)
  return (value instanceof Map ? [...value.values()] : Object.values(value)).flatMap(stringsIn)
}

it("no Hungarian text of the dashboard has English in it, in dialogs and toasts either", () => {
  const texts = Object.values(files).flatMap(stringsIn)
  expect(texts.length).toBeGreaterThan(1000)
  expect(linesInEnglish(texts.join("\n"))).toEqual([])
})

it("the check for English finds a sentence, a lone word and an id, and lets Hungarian pass", () => {
  const text = "NAV refused the request.\nRetry\nMost is be van kapcsolva.\nKész: doc_text"
  expect(linesInEnglish(text, new Set(["doc_text"]))).toHaveLength(3)
})
