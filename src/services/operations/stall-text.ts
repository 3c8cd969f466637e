import { endTransaction, type Session, sessionName } from "./database-findings.ts"
import { finding, sentences, someNames, type Words } from "./views/finding.ts"
import { plural, startEngine, timeText } from "./views/reasons.ts"

/** What is known of a stall. Its cause is often not. */
interface Stall {
  readonly since: Date
  readonly jobId?: number | undefined
  readonly locker?: Session | undefined
  readonly complaint?: { readonly worker: string; readonly error: string } | undefined
}

const causeOf = ({ locker, complaint }: Stall): Words | undefined => {
  if (locker !== undefined) {
    const { en, hu } = sessionName(locker)
    return { en: `An open transaction has locked them: ${en}.`, hu: `Egy nyitott tranzakció zárolja őket: ${hu}.` }
  }
  return (
    complaint && {
      en: `Worker "${complaint.worker}" reports: ${complaint.error}`,
      hu: `A(z) "${complaint.worker}" feldolgozó hibája: ${complaint.error}`,
    }
  )
}

const seeLog: Words = {
  en: "The instances' logs should name the cause. If they do not, restart the instances.",
  hu: "Az okát a példányok naplójában keresse. Ha ott nincs nyoma, indítsa újra a példányokat.",
}

const startOne: Words = {
  en: startEngine,
  hu: "Indítsa el a `cronqueue serve` parancsot, vagy futtassa percenként a `cronqueue tick` parancsot.",
}

const remedyOf = ({ locker }: Stall) => (locker === undefined ? seeLog : endTransaction(locker))

const factsOf = ({ since, jobId, locker }: Stall) => ({ since, jobId: jobId ?? null, pid: locker?.pid ?? null })

export const jobsStalled = (stall: Stall & { readonly types: ReadonlyArray<string>; readonly hasWorker: boolean }) => {
  const names = someNames(stall.types)
  const since = timeText(stall.since)
  const noWorker = { en: "No worker is answering.", hu: "Egy feldolgozó sem ad életjelet." }
  return finding(
    "jobs_stalled",
    sentences(
      {
        en: `Jobs of ${names.en} have been due since ${since} and are not starting, though no pause or limit holds them.`,
        hu: `Ezeknek a típusoknak ${since} óta esedékes feladatai nem indulnak el, pedig sem szünet, sem korlát nem tartja vissza őket: ${names.hu}.`,
      },
      stall.hasWorker ? causeOf(stall) : noWorker,
    ),
    stall.hasWorker ? remedyOf(stall) : startOne,
    { ...factsOf(stall), type: stall.types[0] ?? null, count: stall.types.length },
  )
}

export const outcomesStuck = (stall: Stall & { readonly worker: string }) =>
  finding(
    "jobs_stuck",
    sentences(
      {
        en: `Worker "${stall.worker}" has had jobs since ${timeText(stall.since)} that it neither runs nor finishes: their outcomes cannot be stored, or their handlers will not stop.`,
        hu: `A(z) "${stall.worker}" feldolgozónál ${timeText(stall.since)} óta olyan feladatok vannak, amelyek nem haladnak: az eredményük nem tárolható, vagy a kezelőjük nem áll le.`,
      },
      causeOf(stall),
    ),
    remedyOf(stall),
    { ...factsOf(stall), worker: stall.worker },
  )

export const jobsAbandoned = (stall: Stall & { readonly jobs: number }) =>
  finding(
    "jobs_abandoned",
    sentences(
      {
        en: `A worker that was last heard from at ${timeText(stall.since)} has left ${plural(stall.jobs, "job")} behind, and no instance has taken over.`,
        hu: `Egy feldolgozó, amely ${timeText(stall.since)} óta nem ad életjelet, ${stall.jobs} feladatot hagyott hátra, és ezeket egy példány sem vette át.`,
      },
      causeOf(stall),
    ),
    stall.locker === undefined ? startOne : remedyOf(stall),
    { ...factsOf(stall), jobs: stall.jobs },
  )

export const slotsOverdue = (stall: Stall & { readonly name: string; readonly schedules: number }) => {
  const names = someNames([stall.name], stall.schedules)
  return finding(
    "slots_overdue",
    sentences(
      {
        en: `Slots of ${names.en} have been due since ${timeText(stall.since)} and are not becoming jobs.`,
        hu: `Ezeknek az ütemezéseknek ${timeText(stall.since)} óta esedékes időpontjaiból nem készül feladat: ${names.hu}.`,
      },
      causeOf(stall),
    ),
    seeLog,
    { since: stall.since, name: stall.name, count: stall.schedules },
  )
}
