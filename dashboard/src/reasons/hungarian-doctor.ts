type Facts = Readonly<Record<string, string | number | null>>

const run = (statement: Facts[string] | undefined) => `Futtassa ezt: \`${statement}\`.`
const toPrimary =
  "A DATABASE_URL mutasson az elsődleges kiszolgálóra, vagy kapcsolja ki a default_transaction_read_only beállítást."
const verify = "Használja az `sslmode=verify-full` beállítást, saját hitelesítő esetén az `sslrootcert` megadásával."

const withoutSafeguard: Readonly<Record<string, string>> = {
  fsync: "egy áramszünet tönkreteheti az adatbázist",
  synchronous_commit: "a kiszolgáló összeomlásakor elfogadott feladatok veszhetnek el",
  autovacuum: "a halott sorok felgyűlnek, és lassítják a feladatok kiosztását",
  track_counts: "az autovacuum nem fut",
  track_activities: "az elnémult kapcsolatot nem lehet megkülönböztetni a lassú utasítástól",
}

/** Hungarian for the doctor's findings, by their code. */
export const doctor: Record<string, (facts: Facts) => readonly [message: string, remedy?: string]> = {
  check_failed: ({ error }) => [`Nem sikerült ellenőrizni: ${error}`],
  embedded: ({ folder }) => [
    `A beágyazott adatbázis van használatban${folder ? ` (${folder})` : ""}. Áramszünetkor elveszhet vagy megsérülhet.`,
    "Készítsen róla mentést, vagy költöztesse kiszolgálóra: `cronqueue move-to-postgres`.",
  ],
  server_ok: ({ version }) => [`PostgreSQL ${version}, UTF8 kódolású, írható.`],
  server_old: () => ["A kiszolgáló régebbi, mint a PostgreSQL 14.", "Frissítse."],
  server_standby: () => ["A kiszolgáló készenléti másolat, nem írható.", toPrimary],
  server_read_only: () => ["Az adatbázis csak olvasható.", toPrimary],
  server_encoding: ({ encoding }) => [
    `Az adatbázis kódolása ${encoding}, ezért az ékezetes szöveg sérülhet.`,
    "Használjon `encoding 'UTF8'` beállítással létrehozott adatbázist.",
  ],
  tls_verified: () => ["A kapcsolat titkosított, a kiszolgáló tanúsítványa ellenőrzött."],
  tls_local: () => ["A kapcsolat nem hagyja el ezt a gépet."],
  tls_off: ({ host }) => [`A kapcsolat (${host}) nincs titkosítva.`, verify],
  tls_unverified: ({ host }) => [
    `A kapcsolat (${host}) titkosított, de a kiszolgáló kiléte nincs ellenőrizve.`,
    verify,
  ],
  pooler_ok: () => ["A tranzakciók működnek, az értesítések megérkeznek."],
  pooler_no_transactions: ({ error }) => [
    `Nem lehet tranzakciót indítani: ${error}.`,
    "Állítsa a poolert transaction vagy session módba.",
  ],
  pooler_deaf: () => [
    "Az értesítések nem érkeznek meg, ahogy transaction módú pooler mögött szokás, így egy feladat akár egy másodpercet is várhat.",
    "A gyorsabb induláshoz a feldolgozók kapcsolódjanak közvetlenül vagy session módban.",
  ],
  pooler_prepared: () => [
    "Az alkalmazás kliense előkészített utasításokat használ, amit nem minden pooler támogat.",
    "Adja meg neki: `prepare: false`.",
  ],
  connections_ok: ({ free }) => [`Még ${free} kapcsolatnak van hely.`],
  connections_few: ({ free, needed }) => [
    `Már csak ${free} kapcsolatnak van hely, egy terhelt példány pedig körülbelül ${needed} kapcsolatot nyit.`,
    "Növelje a max_connections értékét vagy a szerepkör korlátját, vagy használjon poolert.",
  ],
  upkeep_ok: () => ["A véglegesített adatok lemezre kerülnek, az autovacuum be van kapcsolva."],
  safeguard_off: ({ name }) => [`${name}: ki van kapcsolva, ezért ${withoutSafeguard[String(name)]}.`, "Kapcsolja be."],
  notify_queue: ({ percent }) => [
    `A kiszolgáló értesítési sorának telítettsége ${percent}%. Ha megtelik, semmit sem lehet sorba állítani.`,
    "Zárja le azt a munkamenetet, amely nyitott tranzakcióban figyel.",
  ],
  settings_ok: () => ["A munkamenet beállításai megfelelnek a motornak."],
  setting_set: ({ name, found, wanted }) => [
    `${name} értéke „${found}”, ezért a motor ezt állítja be magának: „${wanted}”.`,
  ],
  setting_unsuitable: ({ name, found, statement }) => [
    `${name} értéke „${found}”, és a motor nem tudja átállítani magának, ahogy pooler mögött szokás.`,
    run(statement),
  ],
  privileges_ok: ({ role }) => [`A szerepkörnek (${role}) megvan minden szükséges joga.`],
  privileges_lacking: ({ role, statement }) => [`A szerepkörnek (${role}) hiányoznak jogai.`, run(statement)],
  cannot_create: ({ role, statement }) => [`A szerepkör (${role}) nem hozhatja létre a táblákat.`, run(statement)],
  cannot_migrate: ({ owner }) => [
    `Migráció esedékes, de a táblák tulajdonosa más: ${owner}.`,
    "Futtassa a `cronqueue migrate` parancsot a tulajdonos nevében.",
  ],
  not_owner: ({ owner, statement }) => [
    `A táblák tulajdonosa más (${owner}), ezért a régi előzmények soronként törlődnek, nem partíciónként.`,
    `Sok feladat esetén futtassa ezt: \`${statement}\`.`,
  ],
  row_security: ({ tables }) => [
    `A sorszintű védelem sorokat rejt el a motor elől: ${tables}.`,
    "Kapcsolja ki ezeken a táblákon, vagy adjon a szerepkörnek `bypassrls` jogot.",
  ],
  enqueue_open: () => [
    "A cronqueue.enqueue függvényt mindenki hívhatja, aki a sémát használhatja.",
    run("revoke execute on function cronqueue.enqueue from public"),
  ],
  schema_ok: () => ["A táblák és a függvények naprakészek."],
  schema_will_migrate: () => ["A következő indulás létrehozza vagy frissíti a táblákat."],
  schema_older: () => ["Migráció esedékes, de az induláskori migrálás ki van kapcsolva.", run("cronqueue migrate")],
  schema_newer: () => ["A táblák túl újak ehhez a verzióhoz.", "Frissítse a cronqueue-t."],
  no_replica_identity: ({ name, publication }) => [
    `Egy publikált (${publication}) táblának nincs replikaazonosítója, ezért a sorai nem módosíthatók: ${name}.`,
    run(`alter table cronqueue.${name} replica identity full`),
  ],
  index_invalid: ({ name }) => [`Érvénytelen index: ${name}.`, run(`reindex index ${name}`)],
  clock_ok: ({ zone }) => [`Az adatbázis órája egyezik ezzel a géppel, és ismeri az időzónát (${zone}).`],
  clock_skew: ({ seconds }) => [
    `Az adatbázis órája ${Math.abs(Number(seconds))} másodpercet ${Number(seconds) > 0 ? "siet" : "késik"} ehhez a géphez képest.`,
    "Szinkronizálja mindkettőt NTP-vel.",
  ],
  clock_replaced: () => [
    "Az adatbázis óráját lecserélte a tesztkészlet, ezért áll benne az idő.",
    "Használjon másik adatbázist.",
  ],
  zone_unknown: ({ zone }) => [
    `Az adatbázis nem ismeri ezt az időzónát: ${zone}.`,
    "Frissítse a kiszolgáló időzóna-adatait, vagy válassza a zóna másik nevét.",
  ],
  tokens_ok: () => ["Egyik token sem olyan rövid, hogy ki lehessen találni."],
  token_short: ({ name }) => [
    `${name}: olyan rövid, hogy ki lehet találni.`,
    "Készítsen újat: `openssl rand -hex 32`.",
  ],
  key_ok: ({ stored }) => [stored ? "A kulcs minden tárolt belépési adatot megnyit." : "Nincs tárolt belépési adat."],
  key_wrong: ({ stored, unreadable }) => [
    `${stored} tárolt belépési adatból ${unreadable} nem olvasható: a CRONQUEUE_ENCRYPTION_KEY hiányzik, vagy nem a megfelelő.`,
    "Adja meg minden példánynak azt a kulcsot, amellyel tárolták őket, vagy vigye fel őket újra.",
  ],
}
