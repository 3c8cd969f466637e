import { Effect, Predicate, Record } from "effect"
import { SqlClient } from "effect/sql"
import type { Package } from "../package/check.ts"
import type { Fault } from "../shared/errors.ts"
import { createAbsent, tablesIn, timestamps } from "./create-absent.ts"

/** Racona's own tables that plugins read and refer to. No key points at `users`, which may be the host's. */
export const authTables: Readonly<Record<string, string>> = {
  users: `id serial primary key, full_name varchar(255), email varchar(255) unique,
    email_verified boolean default false, username varchar(255), image text,
    user_settings jsonb default '{}', ${timestamps}, deleted_at timestamptz`,
  accounts: `id serial primary key, user_id integer not null, provider_id varchar(255),
    provider_account_id varchar(255), is_active boolean default true, ${timestamps}`,
  user_roles: "user_id integer not null, role_id integer not null, primary key (user_id, role_id)",
}

/** Those of the tables that a plugin's code or migrations name. */
export const authTablesOf = ({ files, migrations }: Package) => {
  const code = [...files].filter(([path]) => /\.[cm]?[jt]s$/.test(path) && !path.startsWith("assets/"))
  const scripts = migrations.map(({ sql }) => sql)
  const sources = [...code.map(([, content]) => new TextDecoder().decode(content)), ...scripts]
  const has = (texts: Array<string>, pattern: string) => texts.some((text) => new RegExp(pattern, "i").test(text))
  return Record.filter(authTables, (_, table) => {
    if (has(sources, String.raw`\bauth\\?"?\.\\?"?${table}\b`)) return true
    // A migration has `auth` on its search path, so a bare name means that table unless the plugin makes its own.
    const makesItsOwn = has(scripts, String.raw`\bcreate\s+table\s+(if\s+not\s+exists\s+)?([\w"]+\.)?"?${table}\b`)
    return !makesItsOwn && has(scripts, String.raw`\b(references|from|join|into|update)\s+"?${table}\b`)
  })
}

const isForbidden = (cause: unknown) => Predicate.hasProperty(cause, "code") && cause.code === "42501"

/** Creates those that are absent. Where the role may not, the plugin does without: it may never reach that query. */
export const createAuthTables = Effect.fnUntraced(function* (tables: Readonly<Record<string, string>>) {
  if (Object.keys(tables).length === 0) return
  const sql = yield* SqlClient.SqlClient
  yield* sql.withTransaction(createAbsent("auth", tables)).pipe(
    Effect.catchIf(
      ({ reason }) => isForbidden(reason.cause),
      () => Effect.void,
    ),
  )
})

/** A warning for each table that the plugin names and that could not be created. */
export const authWarnings = Effect.fnUntraced(function* (pkg: Package) {
  const present = yield* tablesIn("auth")
  return Object.keys(authTablesOf(pkg))
    .filter((table) => !present?.includes(table))
    .map((table): Fault => ({
      place: `auth.${table}`,
      problem:
        "is absent, and this role may not create it, so the plugin's queries on it will fail. Ask the database's owner to create it.",
    }))
})
