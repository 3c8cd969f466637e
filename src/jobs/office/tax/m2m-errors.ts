import { Data } from "effect"
import { inBoth, saying, type Words } from "../shared/words.ts"

interface Facts {
  /** NAV's result code, or `HTTP_503` and the like where it gave none. */
  readonly code: string
  readonly message: string
  readonly localized?: { readonly en: string; readonly hu: string } | undefined
  readonly retryAfter?: number | undefined
  /** The id of the request, by which NAV's support finds it. */
  readonly messageId?: string | undefined
  /** What NAV said beside its code. */
  readonly resultMessage?: string | undefined
}

/** NAV will give the same answer until someone changes credentials or rights. */
export class M2mRefused extends Data.TaggedError("M2mRefused")<Facts> {}

/** NAV M2M is down, busy, or cannot reach its own data for now. */
export class M2mUnavailable extends Data.TaggedError("M2mUnavailable")<Facts> {}

/** An answer that says neither of those. */
export class M2mFailed extends Data.TaggedError("M2mFailed")<Facts> {}

export type M2mError = M2mRefused | M2mUnavailable | M2mFailed

/** What is known of the call that failed. */
export type FailedCall = Pick<Facts, "messageId" | "resultMessage" | "retryAfter">

/** An error's class, and what follows "NAV M2M" in English and in Hungarian. */
type Meaning = readonly [new (facts: Facts) => M2mError, en: string, hu: string]

const notAvailable: Meaning = [M2mUnavailable, "is not available", "nem érhető el"]
const refused: Meaning = [
  M2mRefused,
  "refused the request. Check the user's rights, and NAV_M2M_BASE_URL",
  "elutasította a kérést. Ellenőrizze a felhasználó jogosultságait",
]

const meanings = new Map<string, Meaning>([
  [
    "TOKEN_CREATION_FAILED",
    [
      M2mRefused,
      "refused the login. Enter the user's API key and the client secret again",
      "elutasította a belépést. Adja meg újra a felhasználó API-kulcsát és a kliens titkos kulcsát",
    ],
  ],
  [
    "INVALID_NONCE",
    [
      M2mRefused,
      "does not accept the nonce, which works only once. Ask NAV for a new API key",
      "nem fogadja el az API-kulcsot, mert az csak egyszer aktiválható. Kérjen újat a NAV-tól",
    ],
  ],
  [
    "INVALID_SIGNATURE",
    [
      M2mFailed,
      "does not accept the signature. Check the key's first half and this host's clock",
      "nem fogadja el az aláírást. Ellenőrizze az API-kulcsot és a szerver óráját",
    ],
  ],
  [
    "NINCS_JOGOSULTSAG",
    [
      M2mRefused,
      "says that the user does not represent this taxpayer. Register that with NAV",
      "szerint a felhasználó nem képviseli ezt az adózót. Jelentse be a képviseletet a NAV-nál",
    ],
  ],
  [
    "ERVENYTELEN_ADOALANY_AZONOSITO",
    [
      M2mRefused,
      "does not know this tax number. Check the company's",
      "nem ismeri ezt az adószámot. Ellenőrizze a cég adószámát",
    ],
  ],
  [
    "ERVENYTELEN_TETEL_TIPUS",
    [M2mRefused, "does not know the item type that was asked for", "nem ismeri a kért tételtípust"],
  ],
  [
    "LEKERDEZES_NEM_TELJESITHETO",
    [M2mRefused, "cannot answer this query for this taxpayer", "erre az adózóra nem tudja teljesíteni a lekérdezést"],
  ],
  [
    "JOGOSULTSAG_ELLENORZES_PROBLEMA",
    [
      M2mUnavailable,
      "cannot check the user's rights at the moment",
      "most nem tudja ellenőrizni a felhasználó jogosultságát",
    ],
  ],
  ["ADAT_NEM_ERHETO_EL", [M2mUnavailable, "cannot reach the data at the moment", "most nem éri el az adatot"]],
  [
    "ERVENYTELEN_ALAIRAS",
    [
      M2mFailed,
      "does not accept the signature. Check the signing key and this host's clock",
      "nem fogadja el az aláírást. Ellenőrizze az API-kulcsot és a szerver óráját",
    ],
  ],
  ["HTTP_400", refused],
  ["HTTP_401", [M2mFailed, "does not accept its own token", "nem fogadja el a saját belépési jegyét"]],
  ["HTTP_403", refused],
  ["HTTP_404", [M2mRefused, "has no such record", "nyilvántartásában nincs ilyen adat"]],
  ["HTTP_429", notAvailable],
  ["NO_REPLY", [M2mUnavailable, "did not answer", "nem válaszolt"]],
  ["TOO_LARGE", [M2mFailed, "sent a reply that is too large to be read", "válasza túl nagy"]],
  [
    "UNREADABLE",
    [
      M2mFailed,
      "sent a reply that is not the JSON it documents. Check NAV_M2M_BASE_URL and any proxy on the way",
      "válasza nem dolgozható fel. Az üzemeltető ellenőrizze a beállított címet",
    ],
  ],
])

const otherError: Meaning = [M2mFailed, "reported an error", "hibát jelzett"]

/** The error for a result code or a status. `detail` stands in for the code in its English message. */
export const m2mError = (code: string, call: FailedCall, detail?: string): M2mError => {
  const [Class, en, hu] = meanings.get(code) ?? (code.startsWith("HTTP_5") ? notAvailable : otherError)
  const shown = code.slice(0, 60).replace("HTTP_", "HTTP ")
  const sentence: Words = { en: `NAV M2M ${en} (${detail ?? shown}).`, hu: `A NAV M2M ${hu} (${shown}).` }
  const said = call.resultMessage && {
    en: `NAV says: "${call.resultMessage}"`,
    hu: `A NAV üzenete: „${call.resultMessage}”`,
  }
  return new Class({
    code,
    ...call,
    ...saying(inBoth((language) => (said ? `${sentence[language]} ${said[language]}` : sentence[language]))),
  })
}
