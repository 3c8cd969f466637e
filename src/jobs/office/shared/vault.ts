import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto"
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Config, Context, Data, Effect, Layer, Option, Redacted } from "effect"
import { Database, type DatabaseLocation } from "../../../index.ts"
import { saying } from "./words.ts"

/** The encryption key is missing, too short, or not the one that a credential was stored with. */
export class VaultError extends Data.TaggedError("VaultError")<{
  readonly message: string
  readonly localized?: { readonly en: string; readonly hu: string } | undefined
}> {}

const vaultError = (en: string, hu: string) => new VaultError(saying({ en, hu }))

const minKeyLength = 32
const version = "v1"
const cipherName = "aes-256-gcm"

const deriveKey = (passphrase: Redacted.Redacted) =>
  Redacted.value(passphrase).length < minKeyLength
    ? Effect.fail(
        vaultError(
          `CRONQUEUE_ENCRYPTION_KEY must have ${minKeyLength} characters or more. Make one with: openssl rand -hex 32`,
          `A titkosítókulcs túl rövid. Az üzemeltető állítson be legalább ${minKeyLength} karakteres CRONQUEUE_ENCRYPTION_KEY értéket.`,
        ),
      )
    : Effect.succeed(Buffer.from(hkdfSync("sha256", Redacted.value(passphrase), "", "cronqueue credentials", 32)))

const newKey = () => randomBytes(32).toString("hex")

// The embedded database's folder lock keeps a second process from racing this.
const keyFromFile = (path: string) =>
  Effect.try({
    try: () => {
      if (!existsSync(path)) writeFileSync(path, newKey(), { mode: 0o600, flag: "wx", flush: true })
      return Redacted.make(readFileSync(path, "utf8").trim())
    },
    catch: (cause) =>
      vaultError(
        `Cannot use the encryption key at ${path}: ${String(cause)}`,
        "A titkosítókulcs fájlja nem használható. Az üzemeltető ellenőrizze az adatmappa jogosultságait.",
      ),
  })

/** A key that lives as long as the database does. A server has no such place: its instances may be on other machines. */
const ownKey = (database: DatabaseLocation) => {
  if (database._tag === "Postgres") {
    const message =
      "Credentials are stored encrypted: set CRONQUEUE_ENCRYPTION_KEY to the same 32 or more characters on every instance. Make one with: openssl rand -hex 32"
    return Effect.fail(
      vaultError(
        message,
        "A jelszavakat titkosítva tároljuk, de a szervernek nincs ehhez kulcsa. Az üzemeltető indítsa újra legalább 32 karakteres CRONQUEUE_ENCRYPTION_KEY beállítással.",
      ),
    )
  }
  return database.dataDir === undefined
    ? Effect.succeed(Redacted.make(newKey()))
    : keyFromFile(join(database.dataDir, "encryption.key"))
}

const make = (passphrase: Effect.Effect<Redacted.Redacted, VaultError>) => {
  let derived: Buffer | undefined
  // Read on first use, so an installation that stores no credentials needs no key.
  const key = Effect.suspend(() =>
    derived ? Effect.succeed(derived) : Effect.map(Effect.flatMap(passphrase, deriveKey), (made) => (derived = made)),
  )
  return Vault.of({
    seal: (secret) =>
      Effect.map(key, (key) => {
        const nonce = randomBytes(12)
        const cipher = createCipheriv(cipherName, key, nonce)
        const data = Buffer.concat([cipher.update(Redacted.value(secret)), cipher.final()])
        return `${version}.${Buffer.concat([nonce, cipher.getAuthTag(), data]).toString("base64url")}`
      }),
    open: (sealed) =>
      Effect.flatMap(key, (key) =>
        Effect.try({
          try: () => {
            const bytes = Buffer.from(sealed.slice(version.length + 1), "base64url")
            const decipher = createDecipheriv(cipherName, key, bytes.subarray(0, 12), { authTagLength: 16 })
            decipher.setAuthTag(bytes.subarray(12, 28))
            return Redacted.make(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString())
          },
          catch: () =>
            vaultError(
              "A stored credential cannot be decrypted: CRONQUEUE_ENCRYPTION_KEY is not the key that it was stored with. Restore that key, or enter the credential again.",
              "A tárolt jelszó nem fejthető vissza, mert a szerver titkosítókulcsa megváltozott. Adja meg újra, vagy az üzemeltető állítsa vissza a régi kulcsot.",
            ),
        }),
      ),
  })
}

/** Encrypts credentials for storage, with AES-256-GCM. */
export class Vault extends Context.Service<
  Vault,
  {
    /** Text that is safe to store in a column. */
    readonly seal: (secret: Redacted.Redacted) => Effect.Effect<string, VaultError>
    readonly open: (sealed: string) => Effect.Effect<Redacted.Redacted, VaultError>
  }
>()("cronqueue/office/Vault") {
  /** Uses the given key, of 32 characters or more. */
  static readonly layerKey = (key: Redacted.Redacted) => Layer.sync(Vault, () => make(Effect.succeed(key)))

  /** Uses `CRONQUEUE_ENCRYPTION_KEY`. Without it, the embedded database keeps a key of its own. */
  static readonly layer = Layer.effect(
    Vault,
    Effect.gen(function* () {
      const key = yield* Config.option(Config.Redacted("CRONQUEUE_ENCRYPTION_KEY"))
      return make(Option.isSome(key) ? Effect.succeed(key.value) : ownKey(yield* Database.location))
    }),
  )
}
