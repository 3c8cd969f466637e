import { doctor } from "./hungarian-doctor.ts"
import { workflowReasons } from "./hungarian-workflows.ts"
import type { Reason } from "./reasons.tsx"
import { slotCauseText } from "./slot-causes.ts"

type Wording = (facts: Reason["facts"]) => readonly [message: string, remedy?: string]

const startEngine = "Indítsa el a `cronqueue serve` parancsot, vagy futtassa percenként a `cronqueue tick` parancsot."
const limitScopes: Readonly<Record<string, string>> = { type: "a típusra", tenant: "az ügyfélre", key: "a kulcsra" }
const because = (cause: Reason["facts"][string] | undefined) => (cause ? ` Ok: ${cause}` : "")

const jobs: Record<string, Wording> = {
  scheduled: ({ at }) => [`Még nem esedékes. Indulás: ${at}.`],
  retrying: ({ at, attempts, error }) => [
    `${attempts} sikertelen próbálkozás után újra sorra kerül: ${at}.${because(error)}`,
  ],
  snoozed: ({ at }) => [`A kezelője elhalasztotta eddig: ${at}.`],
  set_aside: ({ type, jobs, error }) => [
    `${jobs} feladat (${type}) eredményét nem sikerült eltárolni, ezért félre van téve.${because(error)}`,
    "Szüntesse meg az okát. A tárolást percenként újra megpróbáljuk, a feladat addig nem fut le újra.",
  ],
  master_off: () => ["A főkapcsoló (master) ki van kapcsolva, ezért semmi sem fut."],
  maintenance: () => ["A karbantartási mód be van kapcsolva, ezért nem futnak feladatok."],
  switch_off: ({ name }) => [`Ez a kapcsoló ki van kapcsolva: ${name}.`],
  type_paused: ({ type }) => [`Ez a típus szünetel: ${type}.`],
  tenant_paused: ({ tenant }) => [`Ez az ügyfél szünetel: ${tenant}.`],
  no_engine: () => ["Egy példány sem fut.", startEngine],
  no_handler: ({ type }) => [
    `Egyik futó példányban sincs kezelő ehhez a típushoz: ${type}.`,
    "Indítson olyan példányt, amelyben van, vagy vonja vissza a feladatait.",
  ],
  next_pass: ({ at }) => [`A következő menetre vár. Az előző ideje: ${at}.`],
  breaker_open: ({ name, since, error }) => [
    `${name}: a megszakító nyitva van (kezdete: ${since}), a feladatai várnak.${because(error)}`,
    "Magától zár, amint egy próbafutás sikerül.",
  ],
  concurrency: ({ scope, limit, running }) => [
    `Egyszerre legfeljebb ${limit} futhat ${limitScopes[String(scope)]} nézve, és most ${running} fut.`,
    "Akkor indul, ha valamelyik véget ér.",
  ],
  rate: ({ name, at }) => [`Sebességkorlát tartja vissza (${name}). A következő indítás legkorábban: ${at}.`],
  expiring: ({ at }) => [`Nem indult el időben, ezért lejár (${at}).`],
  workers_busy: ({ slots }) => [
    `Minden hely foglalt (${slots}).`,
    "Növelje a `--concurrency` értékét, vagy indítson még egy példányt.",
  ],
  in_line: () => ["Semmi sem tartja vissza, a sorára vár."],
  running: ({ worker, since }) => [`Fut. Feldolgozó: ${worker}, kezdés: ${since}.`],
  worker_silent: ({ worker, since }) => [
    `Ez a feldolgozó nem ad életjelet: ${worker} (${since} óta).`,
    "Ha nem tér vissza, a feladatait másik veszi át.",
  ],
  cancelling: () => ["Visszavonták; a feldolgozója most állítja le."],
  succeeded: ({ at }) => [`Sikeresen lefutott: ${at}.`],
  failed: ({ at, attempts, error }) => [`${attempts} próbálkozás után meghiúsult (${at}).${because(error)}`],
  cancelled: ({ at, reason }) => [`Visszavonták: ${at}.${because(reason)}`],
  skipped: ({ at, reason }) => [`Kimaradt: ${at}.${because(reason)}`],
  not_entitled: ({ user, feature }) => [`A felhasználó (${user}) nem jogosult erre a funkcióra: ${feature}.`],
  expired: ({ at, due }) => [`Esedékes volt: ${due}, de aznap nem indult el, ezért lejárt (${at}).`],
}

const order: Record<string, Wording> = {
  after: ({ jobs, unfinished }) => [`Még ${unfinished} feladat sikerére vár: ${jobs}.`],
  after_any_end: ({ jobs, unfinished }) => [`Még ${unfinished} feladat befejezésére vár: ${jobs}.`],
  sequence: ({ name, ahead, job, type }) => [
    `${ahead} feladat áll előtte ebben a sorozatban: ${name}. Az első: #${job} (${type}).`,
  ],
  sequence_halted: ({ name, job }) => [`Ez a sorozat megállt: ${name}. Ez a feladata végleg meghiúsult: #${job}.`],
  parent_failed: ({ job, type }) => [
    `Csak ennek a feladatnak a sikere után futhat, de az nem sikerült: #${job} (${type}).`,
  ],
  parent_gone: ({ job, type }) => [
    `Az a feladat, amelyre várt, már nincs meg az előzményekben: #${job} (${type}).`,
    "Állítson sorba új feladatot.",
  ],
  releasing: () => [
    "Már nem vár másik feladatra, hamarosan sorra kerül.",
    "Egy futó példány engedi el, amint egyetlen nyitott tranzakció sem zárolja.",
  ],
}

const health: Record<string, Wording> = {
  no_heartbeat: () => ["Ezen az adatbázison még nem futott példány.", startEngine],
  stale_heartbeat: ({ at }) => [`Régóta nincs életjel. Az utolsó: ${at}.`, startEngine],
  step_failing: ({ name, error }) => [`Ez a lépés hibára fut: ${name}.${because(error)}`],
  source_failing: ({ name, error }) => [`Ez a forrás nem olvasható: ${name}.${because(error)}`],
  vacuum_blocked: ({ holder, deadRows }) => [
    `Egy régi tranzakció (${holder}) miatt ${deadRows} halott sor nem takarítható el.`,
    "Zárja le, különben a sor lelassul.",
  ],
  vacuum_behind: ({ deadRows }) => [
    `Az autovacuum le van maradva: ${deadRows} halott sor gyűlt össze.`,
    "Ellenőrizze, hogy be van-e kapcsolva.",
  ],
}

const backfill = "A Pótlás gombbal utólag lefuttatható."
const slotCauses = new Map(Object.entries(slotCauseText.hu))
const slotLost =
  (usualCause: string, remedy: string): Wording =>
  ({ at, cause, name }) => {
    const named = slotCauses.get(String(cause))?.(String(name))
    return named === undefined
      ? [`A legutóbbi időpont (${at}) kimaradt: ${usualCause}.`, remedy]
      : [`A legutóbbi időpont (${at}) kimaradt. ${named}`, backfill]
  }

const schedules: Record<string, Wording> = {
  slot_missed: slotLost("nem futott példány, amely időben elindította volna", backfill),
  slot_overlap: slotLost(
    "az előző feladat még nem ért véget",
    "Gyorsítsa a feladatot, vagy válasszon más `overlap` beállítást.",
  ),
  slot_expired: slotLost("a nap végéig nem indult el", backfill),
  slot_inactive: slotLost("az ütemezés inaktív volt", backfill),
  slot_switched_off: slotLost("ki volt kapcsolva", backfill),
  backfill_running: ({ done, slots }) => [`Pótlás van folyamatban: ${done} / ${slots} időpont kész.`],
  backfill_paused: ({ done, slots }) => [`Egy pótlás szünetel: ${done} / ${slots} időpont kész.`],
  slots_queued: ({ slots }) => [`${slots} időpont vár az előző feladat végére.`],
  slot_overdue: ({ at }) => [`Már el kellett volna indulnia (${at}), de nem fut példány.`, startEngine],
  schedule_retired: ({ source }) => [`A forrása (${source}) már nem tartalmazza.`, "Vegye fel újra a forrásba."],
  schedule_ended: () => ["Az időzítése szerint nincs több időpontja.", "Hosszabbítsa meg, vagy törölje az ütemezést."],
  schedule_paused: () => ["Egy üzemeltető kikapcsolta."],
  schedule_inactive: ({ source }) => [`A forrása (${source}) szerint inaktív.`, "Aktiválja a forrásban."],
  schedule_error: ({ name, error }) => [
    `Ebből az ütemezésből nem készíthető feladat: ${name}.${because(error)}`,
    "Hárítsa el az okát; percenként újra próbálkozik.",
  ],
  source_undeclared: ({ name }) => [
    `Egyik futó példány sem ismeri ezt a forrást: ${name}, ezért az ütemezései nem indulnak el.`,
  ],
  entry_invalid: ({ name, key, error }) => [
    `Hibás bejegyzés ebben a forrásban: ${name}${key ? ` (${key})` : ""}.${because(error)}`,
    "Javítsa a forrásban. A többi bejegyzést nem érinti.",
  ],
  job_unfinished: ({ jobId }) => [`A feladata (#${jobId}) még nem ért véget.`],
  runs_failing: ({ failures }) => [`Egymás után ${failures} futás hiúsult meg.`],
  next_slot: ({ at }) => [`Következő időpont: ${at}.`],
}

/** Hungarian for the reasons that the server words in English, by their code. */
export const hungarianReasons = new Map(
  Object.entries({ ...doctor, ...jobs, ...order, ...health, ...schedules, ...workflowReasons }),
)
