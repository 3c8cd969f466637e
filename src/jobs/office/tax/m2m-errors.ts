import { Data } from "effect"

interface Facts {
  /** NAV's result code, or `HTTP_503` and the like where it gave none. */
  readonly code: string
  readonly message: string
  readonly retryAfter?: number | undefined
}

/** NAV will give the same answer until someone changes credentials or rights. */
export class M2mRefused extends Data.TaggedError("M2mRefused")<Facts> {}

/** NAV M2M is down, busy, or cannot reach its own data for now. */
export class M2mUnavailable extends Data.TaggedError("M2mUnavailable")<Facts> {}

/** An answer that says neither of those. */
export class M2mFailed extends Data.TaggedError("M2mFailed")<Facts> {}

export type M2mError = M2mRefused | M2mUnavailable | M2mFailed

const known = new Map<string, readonly [new (facts: Facts) => M2mError, string]>([
  ["TOKEN_CREATION_FAILED", [M2mRefused, "refused the login. Enter the credentials again with `tax users add`"]],
  ["INVALID_NONCE", [M2mRefused, "does not accept the nonce, which works only once. Ask NAV for a new API key"]],
  ["INVALID_SIGNATURE", [M2mFailed, "does not accept the signature. Check the key's first half and this host's clock"]],
  ["NINCS_JOGOSULTSAG", [M2mRefused, "says that the user does not represent this taxpayer. Register that with NAV"]],
  ["ERVENYTELEN_ADOALANY_AZONOSITO", [M2mRefused, "does not know this tax number. Correct it in the companies file"]],
  ["ERVENYTELEN_TETEL_TIPUS", [M2mRefused, "does not know the item type that was asked for"]],
  ["LEKERDEZES_NEM_TELJESITHETO", [M2mRefused, "cannot answer this query for this taxpayer"]],
  ["JOGOSULTSAG_ELLENORZES_PROBLEMA", [M2mUnavailable, "cannot check the user's rights at the moment"]],
  ["ADAT_NEM_ERHETO_EL", [M2mUnavailable, "cannot reach the data at the moment"]],
  ["ERVENYTELEN_ALAIRAS", [M2mFailed, "does not accept the signature. Check the signing key and this host's clock"]],
])

export const errorOfResult = (code: string): M2mError => {
  const [Class, words] = known.get(code) ?? [M2mFailed, "reported an error"]
  return new Class({ code, message: `NAV M2M ${words} (${code.slice(0, 60)}).` })
}

export const errorOfStatus = (status: number, retryAfter: string | undefined): M2mError => {
  const code = `HTTP_${status}`
  if (status === 429 || status >= 500) {
    const wait = /^\d{1,5}$/.test(retryAfter ?? "") ? Number(retryAfter) * 1000 : undefined
    return new M2mUnavailable({ code, message: `NAV M2M is not available (HTTP ${status}).`, retryAfter: wait })
  }
  if (status === 401) return new M2mFailed({ code, message: "NAV M2M does not accept its own token (HTTP 401)." })
  const message = `NAV M2M refused the request (HTTP ${status}). Check NAV_M2M_BASE_URL and the user's rights.`
  return [400, 403, 404].includes(status) ? new M2mRefused({ code, message }) : new M2mFailed({ code, message })
}
