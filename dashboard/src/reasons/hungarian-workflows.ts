import type { Answer } from "../api/routes.ts"

type Facts = Answer<"GET /workflows/:id/why">["reasons"][number]["facts"]

/** Hungarian for why an execution waits or has ended, by the reason's code. */
export const workflowReasons: Record<string, (facts: Facts) => readonly [message: string, remedy?: string]> = {
  awaiting_signal: ({ name, note }) => [
    `Erre a jelzésre vár: ${name}.${note ? ` Egy már érkezett, de az értéke hibás volt: ${note}` : ""}`,
  ],
  awaiting_timer: ({ name, at }) => [`Az időzítője (${name}) ekkor jár le: ${at}.`, "Utána magától folytatódik."],
  awaiting_children: ({ count, name }) => [`${count} alfolyamatra vár. Az első: ${name}.`],
  suspended: () => ["A munkafolyamat felfüggesztette magát.", "Kódból, a `resume` hívásával folytatható."],
  execution_halted: ({ error }) => [`Elakadt, és semmit sem görgetett vissza. Ok: ${error}`],
  execution_failed: ({ at, error }) => [`Meghiúsult (${at}). Ok: ${error}`],
  execution_cancelled: ({ at }) => [`Visszavonták (${at}).`],
}
