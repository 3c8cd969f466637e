import type { EndedJob } from "./outcome.ts"
import { inLocale, type Text } from "./text.ts"

/** The words of a notification that the engine sends by itself. */
export interface Wording {
  readonly title: Text
  readonly message: Text
}

const subject = (name: string, tenant: string | null) => (tenant === null ? name : `${name} (${tenant})`)

export const jobWording = ({ id, type, tenant, outcome, details }: EndedJob): Wording => {
  const job = subject(type, tenant)
  const { error, found, summary, reason } = details
  if (outcome === "failed") {
    const why = error?.localized ?? error?.message ?? ""
    return {
      title: { en: `${job} failed`, hu: `${job}: a feladat nem sikerült` },
      message: {
        en: `${inLocale(why, "en")}\nJob ${id} will not be tried again by itself.`,
        hu: `${inLocale(why, "hu")}\nA feladat (azonosító: ${id}) magától nem indul újra.`,
      },
    }
  }
  if (outcome !== "succeeded") {
    return {
      title: { en: `${job} did not run to its end`, hu: `${job}: a feladat nem futott le` },
      message: { en: `Job ${id} was ${outcome}: ${reason}`, hu: `Azonosító: ${id}. Ok: ${reason}` },
    }
  }
  return {
    title: found
      ? { en: `${job} found ${found}`, hu: `${job}: ${found} találat` }
      : { en: `${job} is done`, hu: `${job}: elkészült` },
    message: summary ?? { en: `Job ${id} succeeded.`, hu: `A feladat (azonosító: ${id}) sikeresen lefutott.` },
  }
}

interface BatchCounts {
  readonly name: string
  readonly tenant: string | null
  readonly state: string
  readonly total: number
  readonly completed: number
  readonly failed: number
  readonly skipped: number
  readonly found: number
}

export const batchWording = ({
  name,
  tenant,
  state,
  total,
  completed,
  failed,
  skipped,
  found,
}: BatchCounts): Wording => {
  const batch = subject(name, tenant)
  const title =
    state === "cancelled"
      ? { en: `${batch} was cancelled`, hu: `${batch}: megszakítva` }
      : state === "failed"
        ? { en: `${batch} finished with failures`, hu: `${batch}: hibákkal fejeződött be` }
        : { en: `${batch} is done`, hu: `${batch}: elkészült` }
  return {
    title,
    message: {
      en: `${completed} of ${total} completed, ${failed} failed, ${skipped} skipped. Found: ${found}.`,
      hu: `${total} tételből ${completed} kész, ${failed} hibás, ${skipped} kimaradt. Találat: ${found}.`,
    },
  }
}

export const breakerWording = (dependency: string, lastError: string): Wording => ({
  title: { en: `${dependency} is not answering`, hu: `${dependency}: a szolgáltatás nem érhető el` },
  message: {
    en: `Its jobs wait without using attempts, and go on by themselves when it is back. Last error: ${lastError}`,
    hu: `A feladatai várakoznak, és maguktól folytatódnak, amint újra elérhető. Utolsó hiba: ${lastError}`,
  },
})
