import type { Client } from "pg"

/** What `SET` has changed in a session, as JSON text. */
export type SessionSettings = string

export const mayChangeSettings = (statement: string) =>
  /(^|;|\*\/)\s*(set|reset|discard)\s|set_config/im.test(statement)

export const readSettings = async (wire: Client): Promise<SessionSettings> => {
  const { rows } = await wire.query<{ settings: string }>(`
    select (coalesce(jsonb_object_agg(name, setting), '{}') || jsonb_build_object('role', current_setting('role')))::text
      as settings
    from pg_settings where source = 'session' and name not like 'transaction\\_%'`)
  return rows[0]?.settings ?? "{}"
}

export const applySettings = async (wire: Client, settings: SessionSettings) => {
  await wire.query("reset role; reset all")
  await wire.query("select set_config(key, value, false) from jsonb_each_text($1) order by key = 'role'", [settings])
}
