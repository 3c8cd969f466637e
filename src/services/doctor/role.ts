import { Effect } from "effect"
import type { Client } from "../database/pool/client.ts"
import { canSet } from "../database/engine-client.ts"
import { brokenAssumptions, grantsFor, quoted, type Session, statementFor } from "../database/pool/session.ts"
import { faultsOr, fine, problem, warning } from "./report.ts"

// The checks of the role: its session's settings, and its rights.

export const settings = Effect.fnUntraced(function* (sql: Client, session: Session) {
  const broken = brokenAssumptions(session)
  if (broken.length === 0) return [fine("settings_ok", "The session's settings suit the engine.")]
  const isSet = yield* canSet(sql, broken)
  return broken.map((assumption) => {
    const { name, found, wanted, essential } = assumption
    const facts = { name, found, wanted, statement: statementFor(session, assumption) }
    if (isSet)
      return fine("setting_set", `${name} is "${found}", so the engine sets "${wanted}" for itself.`, null, facts)
    const message = `${name} is "${found}", and the engine cannot set "${wanted}" for itself, as happens behind a pooler.`
    return (essential ? problem : warning)("setting_unsuitable", message, `Run \`${facts.statement}\`.`, facts)
  })
})

interface Rights {
  readonly mayCreate: boolean
  readonly mayUseTemporary: boolean
  /** Null while there are no tables. */
  readonly owner: string | null
  readonly owns: boolean | null
  readonly guarded: ReadonlyArray<string>
  readonly openToAll: boolean
}

/** `migrates`: a migration is due, and this role is the one that will run it. */
export const privileges = Effect.fnUntraced(function* (sql: Client, session: Session, migrates: boolean) {
  const [rights] = yield* sql<Rights>`
    with own as (select oid, nspowner from pg_namespace where nspname = 'cronqueue'),
      history as (select relowner from pg_class where relnamespace = (select oid from own) and relname = 'history')
    select coalesce((select has_schema_privilege(oid, 'create') from own),
        has_database_privilege(current_database(), 'create')) as "mayCreate",
      has_database_privilege(current_database(), 'temporary') as "mayUseTemporary",
      (select relowner::regrole::text from history) as owner,
      (select pg_has_role(relowner, 'usage') from history) as owns,
      array(select relname::text from pg_class
        where relnamespace = (select oid from own) and relrowsecurity and row_security_active(oid)) as guarded,
      exists (select from pg_proc where pronamespace = (select oid from own) and proname = 'enqueue' and prosecdef
        and has_function_privilege('public', oid, 'execute')) as "openToAll"`
  const { mayCreate, mayUseTemporary, owner, owns, guarded, openToAll } = rights!
  const { role, lacking } = session
  const grant = `grant create, temporary on database ${quoted(session.database)} to ${quoted(role)}`
  const asOwner = owner === null ? "" : `Run \`cronqueue migrate\` as ${owner}.`

  return faultsOr(fine("privileges_ok", `The role ${role} has the rights that it needs.`, null, { role }), [
    lacking.length > 0 &&
      problem(
        "privileges_lacking",
        `The role ${role} lacks rights on ${lacking.slice(0, 5).join(", ")}${lacking.length > 5 ? " and more" : ""}.`,
        `Run \`${grantsFor(session)}\`.`,
        { role, statement: grantsFor(session) },
      ),
    migrates &&
      owns !== false &&
      !(mayCreate && mayUseTemporary) &&
      problem("cannot_create", `The role ${role} may not create the engine's tables.`, `Run \`${grant}\`.`, {
        role,
        statement: grant,
      }),
    owns === false &&
      (migrates
        ? problem("cannot_migrate", `A migration is due, and the tables belong to ${owner}.`, asOwner, { owner })
        : warning(
            "not_owner",
            `The tables belong to ${owner}, so old history is deleted row by row and not by partition.`,
            `If there are many jobs, run \`grant ${owner} to ${quoted(role)}\`.`,
            { owner, statement: `grant ${owner} to ${quoted(role)}` },
          )),
    guarded.length > 0 &&
      problem(
        "row_security",
        `Row-level security hides rows of ${guarded.join(", ")} from the engine.`,
        "Turn it off for those tables, or give the role `bypassrls`.",
        { tables: guarded.join(", ") },
      ),
    openToAll &&
      warning(
        "enqueue_open",
        "Every role that may use the schema can call cronqueue.enqueue, as after a restore without grants.",
        "Run `revoke execute on function cronqueue.enqueue from public`.",
      ),
  ])
})
