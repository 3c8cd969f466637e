import { finding, sentences } from "./finding.ts"
import { plural, timeText } from "./reasons.ts"

const futureMarginMs = 60_000

/** Whether a stamp was made by a clock that has since gone back. The same rule as `cronqueue.future()`. */
export const isInFuture = (stamp: Date | null, now: Date): stamp is Date =>
  stamp !== null && stamp.getTime() > now.getTime() + futureMarginMs

const wentBack = (at: Date) => ({
  en: `The database's clock has gone back: it has already shown ${timeText(at)}.`,
  hu: `Az adatbázis órája visszaállt: korábban már ezt mutatta: ${timeText(at)}.`,
})

const checkClock = {
  en: "Check the clock of the database's host.",
  hu: "Ellenőrizze az adatbázis-kiszolgáló óráját.",
}

export const clockWentBack = (at: Date) => finding("clock_went_back", wentBack(at), checkClock, { at })

export const slotsAhead = (schedules: number, at: Date) =>
  finding(
    "clock_went_back",
    sentences(wentBack(at), {
      en: `No slot runs twice, so ${plural(schedules, "schedule")} will make no job until then.`,
      hu: `Egy időpont sem fut le kétszer, ezért addig ${schedules} ütemezésből nem készül feladat.`,
    }),
    sentences(checkClock, {
      en: "If it is right now, run by hand the schedules that cannot wait.",
      hu: "Ha most pontos, futtassa kézzel azt, ami nem várhat.",
    }),
    { at, count: schedules },
  )
