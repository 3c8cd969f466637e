import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../cronqueue.ts"

/** Gives a tenant the name that notifications and the dashboard show in place of its id. Null takes it away. */
export const setName = (tenant: string, name: string | null): Effect.Effect<void, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) => Effect.asVoid(sql`select cronqueue.name_tenant(${tenant}::text, ${name}::text)::text`))
