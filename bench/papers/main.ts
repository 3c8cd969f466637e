// `npm run bench:papers [SIZE] [SEED]`: how many synthetic papers find their invoice, and whether any finds a wrong one.
import { Array, Effect, References } from "effect"
import { scorePapers } from "./score.ts"

const results = await scorePapers(Number(process.argv[2] ?? 200), { seed: process.argv[3] }).pipe(
  Effect.scoped,
  Effect.provideService(References.MinimumLogLevel, "Warn"),
  Effect.runPromise,
)

for (const { name, form, isDecoy, outcome, document } of results) {
  if (outcome === "right" || (isDecoy && outcome !== "wrong")) continue
  const reasons = document?.invoices.map(({ number, reason }) => `${number}: ${reason}`)
  console.log(`${name} (${form}) is ${outcome}.`, document?.note?.en ?? reasons?.join(", "))
}

console.log("\n| Form | Papers | Matched | Suggested | Unmatched | Wrong |\n|---|---|---|---|---|---|")
for (const [form, papers] of Object.entries(
  Array.groupBy(results, ({ form, isDecoy }) => (isDecoy ? "decoy" : form)),
)) {
  const counts = ["right", "suggested", "unmatched", "wrong"].map(
    (outcome) => papers.filter((paper) => paper.outcome === outcome).length,
  )
  console.log(`| ${[form, papers.length, ...counts].join(" | ")} |`)
}

const shareMatched = (...forms: ReadonlyArray<string>) => {
  const papers = results.filter(({ form, isDecoy }) => !isDecoy && forms.includes(form))
  return papers.filter(({ outcome }) => outcome === "right").length / papers.length
}
const isMet =
  results.every(({ outcome }) => outcome !== "wrong") &&
  shareMatched("text PDF") >= 0.95 &&
  shareMatched("scan", "photo") >= 0.8
console.log(`\nNo wrong match, 95% of text PDFs, and 80% of scans and photos: ${isMet ? "met" : "MISSED"}`)
process.exitCode = isMet ? 0 : 1
