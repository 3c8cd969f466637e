import { mkdtempSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer, Redacted } from "effect"
import { Vault } from "../../../../src/jobs/office/shared/vault.ts"

const vaultWith = (env: Record<string, string>) =>
  Effect.provide(
    Effect.service(Vault),
    Layer.provide(Vault.layer, ConfigProvider.layer(ConfigProvider.fromEnv({ env }))),
  )
const secret = Redacted.make("titkos jelszó")

describe("the vault", () => {
  it.effect("opens a secret only with its own key, and only unchanged", () =>
    Effect.gen(function* () {
      const vault = yield* vaultWith({ CRONQUEUE_ENCRYPTION_KEY: "a".repeat(32) })
      const stranger = yield* vaultWith({ CRONQUEUE_ENCRYPTION_KEY: "b".repeat(32) })
      const sealed = yield* vault.seal(secret)
      expect(sealed).not.toBe(yield* vault.seal(secret))
      expect(Redacted.value(yield* vault.open(sealed))).toBe("titkos jelszó")
      expect((yield* Effect.flip(stranger.open(sealed))).message).toContain("not the key that it was stored with")
      expect((yield* Effect.flip(vault.open(sealed.slice(0, -4))))._tag).toBe("VaultError")
    }),
  )

  it.effect("makes and keeps a private key for the embedded database", () =>
    Effect.gen(function* () {
      const folder = mkdtempSync(join(tmpdir(), "vault-"))
      yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(folder, { recursive: true })))
      const sealed = yield* (yield* vaultWith({ CRONQUEUE_DATA_DIR: folder })).seal(secret)
      const restarted = yield* vaultWith({ CRONQUEUE_DATA_DIR: folder })
      expect(Redacted.value(yield* restarted.open(sealed))).toBe("titkos jelszó")
      expect(statSync(join(folder, "encryption.key")).mode & 0o777).toBe(0o600)
    }),
  )

  it.effect("asks for a key on PostgreSQL, and refuses a short one", () =>
    Effect.gen(function* () {
      const keyless = yield* vaultWith({ DATABASE_URL: "postgres://localhost/office" })
      const short = yield* vaultWith({ CRONQUEUE_ENCRYPTION_KEY: "short" })
      expect((yield* Effect.flip(keyless.seal(secret))).message).toContain("set CRONQUEUE_ENCRYPTION_KEY")
      expect((yield* Effect.flip(short.seal(secret))).message).toContain("32 characters or more")
    }),
  )
})
