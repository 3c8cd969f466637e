import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto"
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { Config, Context, Data, Effect, Layer, Option, Redacted } from "effect"

/** The encryption key is missing, too short, or not the one that a credential was stored with. */
export class VaultError extends Data.TaggedError("VaultError")<{ readonly message: string }> {}

const minKeyLength = 32
const version = "v1"
const cipherName = "aes-256-gcm"

const deriveKey = (passphrase: Redacted.Redacted) =>
  Redacted.value(passphrase).length < minKeyLength
    ? Effect.fail(
        new VaultError({
          message: `CRONQUEUE_ENCRYPTION_KEY must have ${minKeyLength} characters or more. Make one with: openssl rand -hex 32`,
        }),
      )
    : Effect.succeed(Buffer.from(hkdfSync("sha256", Redacted.value(passphrase), "", "cronqueue credentials", 32)))

// The embedded database's folder lock keeps a second process from racing this.
const keyFromFile = (path: string) =>
  Effect.try({
    try: () => {
      if (!existsSync(path)) {
        mkdirSync(dirname(path), { recursive: true })
        writeFileSync(path, randomBytes(32).toString("hex"), { mode: 0o600, flag: "wx", flush: true })
      }
      return Redacted.make(readFileSync(path, "utf8").trim())
    },
    catch: (cause) => new VaultError({ message: `Cannot use the encryption key at ${path}: ${String(cause)}` }),
  })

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
            new VaultError({
              message:
                "A stored credential cannot be decrypted: CRONQUEUE_ENCRYPTION_KEY is not the key that it was stored with. Restore that key, or enter the credential again.",
            }),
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

  /** Uses `CRONQUEUE_ENCRYPTION_KEY`. Without it, the embedded database keeps its own key in the data folder. */
  static readonly layer = Layer.effect(
    Vault,
    Effect.gen(function* () {
      const key = yield* Config.option(Config.Redacted("CRONQUEUE_ENCRYPTION_KEY"))
      const databaseUrl = yield* Config.option(Config.Redacted("DATABASE_URL"))
      const dataDir = yield* Config.String("CRONQUEUE_DATA_DIR").pipe(Config.withDefault(".cronqueue"))
      if (Option.isSome(key)) return make(Effect.succeed(key.value))
      if (Option.isNone(databaseUrl)) return make(keyFromFile(join(dataDir, "encryption.key")))
      return make(
        Effect.fail(
          new VaultError({
            message:
              "Credentials are stored encrypted: set CRONQUEUE_ENCRYPTION_KEY to the same 32 or more characters on every instance. Make one with: openssl rand -hex 32",
          }),
        ),
      )
    }),
  )
}
