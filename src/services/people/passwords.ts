import { randomBytes, scrypt, timingSafeEqual } from "node:crypto"
import { Effect, Redacted, Semaphore } from "effect"
import { invalidUser } from "./errors.ts"

const shortestPassword = 10
const longestPassword = 200

/** Each hash takes 32 MB. The cost is stored with the hash, so a later release can raise it. */
const cost = { N: 2 ** 15, r: 8, p: 3 }

/** Hashes run on Node's four threads, which files and name lookups need too. */
const threads = Semaphore.makeUnsafe(2)

const derive = (password: Redacted.Redacted, salt: Buffer, { N, r, p }: typeof cost) =>
  Effect.callback<Buffer>((resume) =>
    // Keyboards differ in whether "á" is one character or two.
    scrypt(Redacted.value(password).normalize("NFKC"), salt, 32, { N, r, p, maxmem: 256 * N * r }, (error, key) =>
      resume(error ? Effect.die(error) : Effect.succeed(key)),
    ),
  ).pipe(Effect.uninterruptible, threads.withPermits(1))

/** Checks a new password, and gives what to store of it. */
export const hashPassword = Effect.fnUntraced(function* (user: string, password: Redacted.Redacted) {
  const text = Redacted.value(password)
  if (text.length < shortestPassword || text.length > longestPassword) {
    return yield* invalidUser(
      `A password has ${shortestPassword} to ${longestPassword} characters. A few words in a row make a good one.`,
      `A jelszó legalább ${shortestPassword}, legfeljebb ${longestPassword} karakter legyen. Néhány egymás után írt szó jó jelszó.`,
    )
  }
  if (text.toLowerCase() === user.toLowerCase())
    return yield* invalidUser("A password cannot be the user's name.", "A jelszó nem egyezhet meg a felhasználónévvel.")
  const salt = randomBytes(16)
  const key = yield* derive(password, salt, cost)
  return ["scrypt", cost.N, cost.r, cost.p, salt.toString("base64"), key.toString("base64")].join("$")
})

/** It takes as long where there is no hash, so the time does not tell which names exist. */
export const matchesHash = Effect.fnUntraced(function* (password: Redacted.Redacted, hash: string | null) {
  if (hash === null) return yield* Effect.as(derive(password, randomBytes(16), cost), false)
  const [, N, r, p, salt = "", key = ""] = hash.split("$")
  const derived = yield* derive(password, Buffer.from(salt, "base64"), { N: Number(N), r: Number(r), p: Number(p) })
  return timingSafeEqual(derived, Buffer.from(key, "base64"))
})
