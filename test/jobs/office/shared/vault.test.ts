import { mkdtempSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer, Redacted } from "effect"
import { Database } from "../../../../src/index.ts"
import { Vault } from "../../../../src/jobs/office/shared/vault.ts"
import { hasPostgres, postgres } from "../../../support/databases.ts"

const vaultWithKey = (key: string) => Effect.provide(Effect.service(Vault), Vault.layerKey(Redacted.make(key)))
const vaultWith = (env: Record<string, string>) =>
  Effect.provide(
    Effect.service(Vault),
    Layer.provide(Vault.layer, ConfigProvider.layer(ConfigProvider.fromEnv({ env }))),
  )
const secret = Redacted.make("titkos jelszó")

describe("the vault", () => {
  it.effect("opens a secret only with its own key, and only unchanged", () =>
    Effect.gen(function* () {
      const vault = yield* vaultWithKey("a".repeat(32))
      const stranger = yield* vaultWithKey("b".repeat(32))
      const sealed = yield* vault.seal(secret)
      expect(sealed).not.toBe(yield* vault.seal(secret))
      expect(Redacted.value(yield* vault.open(sealed))).toBe("titkos jelszó")
      expect((yield* Effect.flip(stranger.open(sealed))).message).toContain("not the key that it was stored with")
      expect((yield* Effect.flip(vault.open(sealed.slice(0, -4))))._tag).toBe("VaultError")
    }),
  )

  it.live("makes and keeps a private key in the embedded database's own folder", () =>
    Effect.gen(function* () {
      const dataDir = mkdtempSync(join(tmpdir(), "vault-"))
      yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(dataDir, { recursive: true })))
      const start = Effect.provideContext(vaultWith({}), yield* Layer.build(Database.embedded({ dataDir })))
      const sealed = yield* (yield* start).seal(secret)
      expect(Redacted.value(yield* (yield* start).open(sealed))).toBe("titkos jelszó")
      expect(statSync(join(dataDir, "encryption.key")).mode & 0o777).toBe(0o600)
    }),
  )

  it.live.skipIf(!hasPostgres)(
    "asks for a key on PostgreSQL, with or without DATABASE_URL, and refuses a short one",
    () =>
      Effect.gen(function* () {
        const keyless = yield* vaultWith({})
        const short = yield* vaultWith({ CRONQUEUE_ENCRYPTION_KEY: "short" })
        expect((yield* Effect.flip(keyless.seal(secret))).message).toContain("set CRONQUEUE_ENCRYPTION_KEY")
        expect((yield* Effect.flip(short.seal(secret))).message).toContain("32 characters or more")
      }).pipe(Effect.provide(postgres)),
  )
})
